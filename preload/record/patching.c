#include "record/patching.h"

#include "base/arena.h"
#include "base/fork_wiped.h"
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

void patching_note_module(const PatchReport *report) {
    FtPatchRecord record = {.patched = report->patched, .refusal = report->refusal};
    memcpy(record.left, report->left, sizeof report->left);
    size_t count = 0;
    Outcome **end = &outcomes;
    for (; *end; end = &(*end)->next, count++)
        if (strcmp((*end)->path, report->path) == 0 &&
            memcmp(&(*end)->record, &record, sizeof record) == 0)
            return;
    if (fork_wiped.stage == STAGE_RECORDING)
        RECORD(FT_RECORD_PATCH, record, report->path);
    Outcome *outcome = count < MOST_KEPT ? arena_allocate(sizeof *outcome) : NULL;
    if (outcome && (outcome->path = arena_copy(report->path, strlen(report->path)))) {
        outcome->record = record;
        __atomic_store_n(end, outcome, __ATOMIC_RELEASE); /* another thread may fork */
    }
}

void patching_describe(void) {
    for (const Outcome *outcome = outcomes; outcome; outcome = outcome->next)
        RECORD(FT_RECORD_PATCH, outcome->record, outcome->path);
}
