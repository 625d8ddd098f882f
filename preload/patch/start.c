/* The library's one export. */
#include "base/own_code.h"
#include "patch/cache.h"
#include "patch/gates.h"
#include "patch/live.h"
#include "patch/modules.h"
#include "patch/patcher.h"
#include "patch/restore.h"
#include "patch/stubs.h"

static bool holds(uintptr_t pc) {
    return pc - (uintptr_t)machine_stubs < PATCH_STUBS_SIZE || areas_hold(pc) || own_code_holds(pc);
}

static bool patch_own_function(uintptr_t function) {
    return patcher_take_function(function, patch_host.enter_thunk);
}

static bool restore(uintptr_t function) {
    return live_state != LIVE_FROZEN && (restore_function(function) || gates_open(function));
}

static void restore_all(void) {
    areas_visit(restore_area);
    restore_finish();
    gates_open_all();
}

static void undo(void) {
    live_undo();
    gates_open_all();
}

static void forget(bool frees_trampolines) {
    gates_forget_all();
    live_forget(frees_trampolines);
}

static const PatchLive live = {
    .plan = modules_plan_live,
    .freeze = live_freeze,
    .note_undone = live_note_undone,
    .undo = undo,
    .forget = forget,
};

static const Patcher patcher = {
    .patch_new_modules = modules_patch_new,
    .make_stub = stubs_make,
    .find_site = areas_find_site,
    .restore = restore,
    .restore_all = restore_all,
    .finish_restoring = restore_finish,
    .patch_own_function = patch_own_function,
    .find_stub = stubs_find,
    .holds = holds,
    .stubs = (uintptr_t)machine_stubs,
    .returns = machine_returns,
    .index = stubs_index,
    .live = &live,
    .gates = &gates_for_host,
};

EXPORTED PatchStart ftrace_patcher_start;

const Patcher *ftrace_patcher_start(const PatchHost *host) {
    if (host->version != PATCH_VERSION)
        return NULL;
    patch_host = *host;
    stubs_start(host->exit_thunk);
    Image own;
    if (patcher_open_image(&own, (uintptr_t)holds))
        cache_start(host->cache_folder, &own);
    return &patcher;
}
