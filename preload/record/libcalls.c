#include "record/libcalls.h"

#include "base/arena.h"
#include "base/fork_wiped.h"
#include "base/settings.h"
#include "record/patching.h"
#include "store/records.h"

/* A program may load new files without end. */
enum { MOST_KEPT = 4096 };

typedef struct Outcome {
    FtImportsRecord record;
    const char *path, *escaping;
    struct Outcome *next;
} Outcome;

static Outcome *outcomes;

void libcalls_note_module(const char *path, FtPatchRefusal refusal, const char *escaping) {
    FtImportsRecord record = {.refusal = refusal};
    size_t count = 0;
    Outcome **end = &outcomes;
    for (; *end; end = &(*end)->next, count++)
        if (strcmp((*end)->path, path) == 0 && (*end)->record.refusal == record.refusal)
            return;
    if (fork_wiped.stage == STAGE_RECORDING)
        RECORD(FT_RECORD_IMPORTS, record, path, escaping);
    Outcome *outcome = count < MOST_KEPT ? arena_allocate(sizeof *outcome) : NULL;
    if (outcome && (outcome->path = arena_copy(path, strlen(path))) &&
        (outcome->escaping = arena_copy(escaping, strlen(escaping)))) {
        outcome->record = record;
        __atomic_store_n(end, outcome, __ATOMIC_RELEASE); /* another thread may fork */
    }
}

void libcalls_describe_modules(void) {
    for (const Outcome *outcome = outcomes; outcome; outcome = outcome->next)
        RECORD(FT_RECORD_IMPORTS, outcome->record, outcome->path, outcome->escaping);
}

static bool find_callee(uintptr_t function, PatchCallee *callee) {
    return settings.libcalls && patcher && patcher->gates->find_callee(function, callee);
}

uintptr_t libcalls_chosen_code(uintptr_t function) {
    PatchCallee callee;
    return find_callee(function, &callee) && callee.implementation != function
               ? callee.implementation
               : 0;
}

const char *libcalls_describe_function(uint32_t id, uintptr_t function, Location location) {
    PatchCallee callee;
    if (!find_callee(function, &callee))
        return NULL;
    FtCalleeRecord record = {.function = id, .timing = callee.timing};
    Location code = callee.implementation ? modules_locate(callee.implementation) : location;
    record.code_offset = code.module == location.module ? code.offset : location.offset;
    RECORD(FT_RECORD_CALLEE, record, callee.name);
    return callee.name;
}
