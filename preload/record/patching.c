#include "record/patching.h"

#include "base/arena.h"
#include "base/fork_wiped.h"
#include "base/settings.h"
#include "store/records.h"

/* A program may load new files without end. */
enum { MOST_KEPT = 4096 };

typedef struct Outcome {
    FtPatchRecord record;
    const char *path;
    struct Outcome *next;
} Outcome;

const Patcher *patcher;
static Outcome *outcomes;
static FtPatchGlobRecord *globs;

void patching_note_match(size_t index, const char *glob) {
    if (!globs)
        globs = arena_allocate(settings.patch.count * sizeof *globs);
    if (!globs || globs[index].has_matched)
        return;
    globs[index].has_matched = true;
    if (fork_wiped.stage == STAGE_RECORDING)
        RECORD(FT_RECORD_PATCH_GLOB, globs[index], glob);
}

void patching_note_module(const PatchReport *report, const char *path, bool is_named) {
    FtPatchRecord record = {
        .patched = report->patched, .refusal = report->refusal, .is_named = is_named};
    memcpy(record.left, report->left, sizeof report->left);
    size_t count = 0;
    Outcome **end = &outcomes;
    for (; *end; end = &(*end)->next, count++)
        if (strcmp((*end)->path, path) == 0 && memcmp(&(*end)->record, &record, sizeof record) == 0)
            return;
    if (fork_wiped.stage == STAGE_RECORDING)
        RECORD(FT_RECORD_PATCH, record, path);
    Outcome *outcome = count < MOST_KEPT ? arena_allocate(sizeof *outcome) : NULL;
    if (outcome && (outcome->path = arena_copy(path, strlen(path)))) {
        outcome->record = record;
        __atomic_store_n(end, outcome, __ATOMIC_RELEASE); /* another thread may fork */
    }
}

void patching_describe(void) {
    const char *glob = settings.patch.globs;
    for (size_t i = 0; patcher && i < settings.patch.count; i++, glob += strlen(glob) + 1) {
        FtPatchGlobRecord record = {.has_matched = globs && globs[i].has_matched};
        RECORD(FT_RECORD_PATCH_GLOB, record, glob);
    }
    for (const Outcome *outcome = outcomes; outcome; outcome = outcome->next)
        RECORD(FT_RECORD_PATCH, outcome->record, outcome->path);
}
