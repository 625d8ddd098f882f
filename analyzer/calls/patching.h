/* What FTRACE_PATCH asked for in a run, and what became of each module. */
#ifndef CALLS_PATCHING_H
#define CALLS_PATCHING_H

#include <glib.h>
#include <stdbool.h>

#include "ftrace_record_format.h"

typedef struct {
    const char *path;
    FtPatchRecord outcome;
} PatchedModule;

typedef struct {
    const char *key; /* in JSON */
    const char *text;
} LeftAloneReason;

/* A NULL key marks those that are no functions. */
extern const LeftAloneReason left_alone_reasons[FT_LEFT_ALONE_COUNT];

/* A word for scripts; NULL for FT_ACCEPTED. */
const char *patch_refusal_key(uint32_t refusal);

/* Its functions that were left alone, for any reason. */
uint64_t patched_module_left(const PatchedModule *module);

/* "12 too short, 3 excluded": the commonest first. The caller frees the text. */
char *patched_module_reasons(const PatchedModule *module);

/* Every process describes its own modules. Of those with one path and one refusal, the set keeps
 * the one that had the most functions patched. It borrows the paths. */
typedef struct {
    GArray *modules;    /* PatchedModule, in the order in which they came */
    GHashTable *places; /* private */
} PatchedModules;

PatchedModules patched_modules_new(void);
void patched_modules_clear(PatchedModules *set);
void patched_modules_add(PatchedModules *set, const PatchedModule *module);
void patched_modules_add_all(PatchedModules *set, const PatchedModules *more);

static inline const PatchedModule *patched_module_at(const PatchedModules *set, guint index) {
    return &g_array_index(set->modules, PatchedModule, index);
}

typedef struct {
    PatchedModules modules;
    GPtrArray *globs;    /* interned, and without repeats */
    GHashTable *matched; /* for each of them, whether it has matched a module */
} Patching;

Patching patching_new(void);
void patching_clear(Patching *patching);

/* Equal globs must be equal pointers. */
void patching_add_glob(Patching *patching, const char *glob, bool has_matched);

#endif
