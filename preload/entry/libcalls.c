#include "entry/libcalls.h"

#include <limits.h>
#include <stdlib.h>

#include "base/late.h"
#include "base/lock.h"
#include "base/settings.h"
#include "entry/valued.h"
#include "life/threads.h"
#include "record/filters.h"
#include "record/libcalls.h"
#include "record/patching.h"
#include "record/pause.h"
#include "stack/landing.h"

/* In a process that was attached to, hooks are bound to glibc's, so their modules are not traced.
 */
bool libcalls_are_wanted(bool has_hooks) {
    return settings.libcalls && !(has_hooks && late_lease);
}

void libcalls_report(const char *path, FtPatchRefusal refusal, const char *escaping) {
    static char real_path[PATH_MAX];
    libcalls_note_module(realpath(path, real_path) ? real_path : path, refusal, escaping);
}

static bool is_excluded(const PatchCallee *callee) {
    return settings.exclude.count &&
           filters_match_called(modules_locate_in(callee->map, callee->function), callee->name)
               .is_excluded;
}

/* 0 to let the calls pass. */
static uintptr_t thunk_for(const PatchCallee *callee) {
    if (!callee->function || is_excluded(callee))
        return 0;
    if (strcmp(callee->name, "__cxa_begin_catch") == 0)
        return (uintptr_t)libcalls_catch_thunk;
    if (callee->timing != FT_TIMED)
        return (uintptr_t)libcalls_count_thunk;
    return (uintptr_t)(targets_find(callee->function) ? valued_enter_thunk : patched_enter_thunk);
}

void libcalls_choose(PatchedEntry *entry, uintptr_t unused, uintptr_t fp) {
    (void)unused, (void)fp;
    if (section_depth() > 0 || late_lease_has_ended())
        return;
    Thread *thread = thread_if_recording((uintptr_t)&entry->return_address);
    uint64_t since = pause_begin();
    lock_acquire();
    PatchCallee callee = patcher->gates->identify(entry->moved, settings.sample_hz);
    uintptr_t thunk = thunk_for(&callee);
    if (callee.is_certain)
        patcher->gates->lead(entry->moved, thunk);
    lock_release();
    if (thread)
        pause_note(thread, since);
    section_end();
    entry->function = callee.function;
    if (thunk)
        entry->target = thunk;
}

void libcalls_begin_catch(PatchedEntry *entry, uintptr_t exception, uintptr_t fp) {
    (void)fp;
    Thread *thread = thread_if_recording((uintptr_t)&entry->return_address);
    if (thread)
        landing_catch(thread, (const void *)exception);
}
