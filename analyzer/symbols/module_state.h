/* What Symbols knows of one module. For this folder only. */
#ifndef SYMBOLS_MODULE_STATE_H
#define SYMBOLS_MODULE_STATE_H

#include "symbols/debug_info.h"
#include "symbols/module_files.h"
#include "symbols/symbol_map.h"

/* The Functions of one kind in one module. */
typedef struct {
    GHashTable *by_offset;
    /* To find the owner of a clone. An ambiguous key leads to NULL. */
    GHashTable *by_symbol; /* "symbol unit", for clones only */
    GHashTable *by_stem;   /* "stem unit" */
} FunctionIndex;

typedef struct {
    Module module;                  /* first, so that a Module leads to the rest */
    const char *const *directories; /* of --symbols */
    SymbolMap *recorded;            /* what traces carry */
    bool is_ada;
    FunctionIndex traced;
    FunctionIndex sampled;
    GHashTable *resolvers; /* from the offset of an indirect function's code to its own */
    size_t unnamed;        /* of the functions that were last explained */

    /* What comes from disk is read on first use. */
    bool knows_linker;
    bool is_from_gold;
    bool searched;
    ModuleFiles files;
    SymbolMap *on_disk;
    bool has_tried_debug_info;
    bool wants_lines;
    DebugInfo *debug_info;
    GHashTable *lines; /* offset to GArray of SourceLine */
} ModuleState;

/* The module's strings and `directories` must last. */
ModuleState *module_state_new(const Module *module, const char *const *directories);
void module_state_free(void *state);

static inline ModuleState *module_state_of(const Module *module) {
    return (ModuleState *)module;
}

bool module_state_has_file(const ModuleState *state);
const ModuleFiles *module_state_files(ModuleState *state);
SymbolMap *module_state_symbols_on_disk(ModuleState *state);
DebugInfo *module_state_debug_info(ModuleState *state); /* or NULL */

/* gold drops the symbols of the static functions that it folds into others. This finds those that
 * belong with `symbols` in the debug information, and adds them to `map`, which holds `symbols`. */
void module_state_add_dropped_symbols(ModuleState *state, SymbolMap *map, const Symbol *symbols);

/* Notes that `function` has these symbols. */
void function_index_add(FunctionIndex *index, Function *function, const Symbol *symbols);

/* The function that starts where the symbols do, or of which they name a clone; or NULL. */
const Function *function_index_find_owner(const FunctionIndex *index, const Symbol *symbols);

#endif
