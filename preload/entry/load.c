#include "entry/load.h"

#include <pthread.h>

#include "base/clock.h"
#include "base/fork_wiped.h"
#include "base/late.h"
#include "base/lock.h"
#include "base/settings.h"
#include "entry/bindings.h"
#include "entry/lock_bindings.h"
#include "entry/patch_host.h"
#include "life/process.h"
#include "life/threads.h"
#include "sampling/sampler.h"
#include "store/run.h"

int __cxa_atexit(void (*function)(void *), void *argument, void *library);

void load_settings(void) {
    section_begin();
    lock_acquire();
    process_prepare();
    threads_prepare();
    lock_release();
    section_end();
}

void load_finish(void) {
    if (section_depth() > 0 || !process_is_recording())
        return;
    section_begin();
    lock_acquire();
    FtClockSync end = clock_sync();
    threads_finish();
    process_end(end);
    lock_release();
    section_end();
}

static void finish_at_exit(void *unused) {
    (void)unused;
    if (late_lease_has_ended())
        return;
#ifndef FTRACE_ARCHIVE
    bindings_check_old(NULL);
    lock_bindings_check_old(NULL);
#endif
    load_finish();
}

/* With FTRACE_SAMPLE a program is recorded from its start, whether or not it ever calls a hook. */
static void start_sampling(void) {
    if (settings.sample_hz)
        thread_for_event(CALLER_STACK_POINTER());
}

void load_begin_child(void) {
    task_forget_guests();
    /* If an earlier handler of the program made a call, the child has begun. */
    if (process_pid != SYSTEM_CALL(getpid)) {
        fork_wiped_clear();
        if (own_thread())
            sampler_disown(own_thread());
    }
    start_sampling();
}

static void follow_forks_and_exit(void) {
    pthread_atfork(NULL, NULL, load_begin_child);
    /* Tied to no library and registered before the loader's own, it runs after every destructor. */
    __cxa_atexit(finish_at_exit, NULL, NULL);
}

void load_for_attaching(void) {
    static bool is_loaded;
    if (is_loaded)
        return;
    is_loaded = true;
    fork_wiped_prepare();
    threads_prepare();
    follow_forks_and_exit();
}

static void load(void) {
    static bool is_loaded;
    if (is_loaded)
        return;
    is_loaded = true;
    section_begin();
    clock_prepare();
    load_settings();
    lock_acquire();
    run_publish();
    lock_release();
    follow_forks_and_exit();
    section_end();
}

static bool is_constructed;

/* Hooks may have run before this, from other constructors. */
__attribute__((constructor(101))) static void construct(void) {
    is_constructed = true;
    if (late_is_loaded()) { /* nothing is recorded until the analyzer says so */
        late_end_lease();
        fork_wiped.stage = STAGE_OFF;
        return;
    }
    load();
    patch_host_catch_up();
#ifndef FTRACE_ARCHIVE
    lock_bindings_make();
#endif
    start_sampling();
}

void load_early_to_patch(void) {
    static enum { UNKNOWN, WANTED, UNWANTED } patching;
    if (patching == UNKNOWN && environ) {
        section_begin();
        patching = !late_is_loaded() && settings_may_need_patcher() ? WANTED : UNWANTED;
        section_end();
    }
    if (patching == WANTED) {
        load();
        patch_host_catch_up();
    }
}

#ifndef FTRACE_ARCHIVE
/* Every module's _init calls this before its constructors, for the sake of gprof. */
EXPORTED void __gmon_start__(void) {
    bindings_check_new(__builtin_return_address(0), is_constructed);
    lock_bindings_make_new(__builtin_return_address(0));
    load_early_to_patch();
}
#endif
