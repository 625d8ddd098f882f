#include "life/threads.h"

#include <errno.h>
#include <pthread.h>

#include "base/fork_wiped.h"
#include "base/late.h"
#include "base/lock.h"
#include "life/process.h"
#include "life/thread_pool.h"
#include "locks/lockers.h"
#include "locks/waits.h"
#include "record/log.h"
#include "record/patching.h"
#include "record/sink.h"
#include "record/thread_record.h"
#include "record/upcalls.h"
#include "sampling/sampler.h"
#include "stack/budget.h"
#include "stack/coroutines.h"
#include "stack/repair.h"
#include "stack/schedule.h"
#include "stack/stack.h"
#include "store/records.h"

static struct {
    uint32_t last_index;
    uint32_t generation;
} threads;

static pthread_key_t end_key;
static bool has_end_key;

/* A forked child keeps its Thread where it is, as a hook that a signal interrupted may be
 * using it. */
static bool renew(Thread *thread, uintptr_t sp) {
    bool inherited = thread == own_thread();
    *thread = (Thread){
        .cursor = thread->cursor,
        .frames = thread->frames,
        .frames_limit = thread->frames_limit,
        .repair = inherited ? thread->repair : (Repair){.jump_points = thread->repair.jump_points},
        .sample_scratch = thread->sample_scratch,
        .signal_stack.lent = thread->signal_stack.lent,
        .log.first_cursor = thread->log.first_cursor,
        .tree = inherited ? (Tree){0} : thread->tree,
        .index = !inherited && thread->tree.first ? thread->index : ++threads.last_index,
        .tid = (uint32_t)SYSTEM_CALL(gettid),
        .generation = process_generation,
        .last_locker = thread->last_locker,
        .older = thread->older,
    };
    thread_watch_nothing(thread);
    Verdict bottom;
    if (!stack_reset(thread, sp) || !sink->open(thread, &bottom)) {
        if (!inherited)
            thread_pool_give_back(thread);
        return false;
    }
    stack_set_bottom(thread, bottom);
    if (!inherited)
        repair_begin_thread(thread, sp);
    thread_pool_add(thread);
    return true;
}

/* In a forked child the lists are the parent's. */
static bool begin_process(void) {
    threads_prepare();
    if (!process_begin())
        return false;
    if (threads.generation != process_generation) {
        threads = (typeof(threads)){.generation = process_generation};
        thread_records_begin();
        thread_pool_begin();
    }
    return true;
}

static Thread *attach(uintptr_t sp) {
    Task *task = task_current();
    Thread *thread = task->thread;
    bool inherited = thread != NULL;
    uint32_t inherited_depth = inherited ? frames_depth(thread) : 0;
    if (inherited)
        sampler_disown(thread);
    lock_acquire();
    bool ready = begin_process() && !task->refused && (thread || (thread = thread_pool_take())) &&
                 renew(thread, sp);
    lock_release();
    task->thread = ready ? thread : NULL;
    task->refused = !ready;
    if (!ready)
        return NULL;
    if (task_is_guest(task))
        RECORD_NOTE_ONCE("a task from clone() shared its parent's thread-local storage; calls were "
                         "slow to record while it ran, so their times are too high");
    else if (has_end_key)
        pthread_setspecific(end_key, thread);
    if (thread->index == 1) {
        upcalls.calibrate();
        budget_inherit(thread);
    }
    sampler_start(thread);
    thread_describe(thread, FT_THREAD_STARTED);
    for (uint32_t depth = 1; depth <= inherited_depth; depth++)
        stack_resume(thread, frames_at(thread, depth));
    return thread;
}

/* While a vfork child runs, every hook comes this way, so the parent's first one can clean up. */
static bool vfork_child_is_running(Thread *thread) {
    if (thread->vfork.pending && SYSTEM_CALL(getpid) == thread->vfork.pid) {
        thread->vfork.pending = false;
        log_settle(thread);
        coroutines_leave_to(thread, thread->vfork.depth, (Departure){0});
    }
    return thread->vfork.pending;
}

void thread_expect_vfork(Thread *thread) {
    thread->vfork.pending = true;
    thread->vfork.depth = frames_depth(thread);
    thread->vfork.pid = SYSTEM_CALL(getpid);
    active_thread = NULL;
}

static bool is_current(const Thread *thread) {
    return thread && fork_wiped.stage != STAGE_NEW && thread->generation == process_generation;
}

static Thread *activate(uintptr_t sp) {
    const Task *task = task_current();
    Thread *thread = task->thread;
    if (task->section.depth > 0 || fork_wiped.stage == STAGE_OFF ||
        (schedule.is_over && !is_current(thread)))
        return NULL;
    if (task_is_crowded() && is_current(thread) && !thread->closed && !thread->vfork.pending)
        return thread;
    if (task->refused && fork_wiped.stage == STAGE_RECORDING) {
        file_count_lost(1);
        return NULL;
    }
    section_begin();
    thread = is_current(task->thread) ? task->thread : attach(sp);
    if (thread && thread->closed) {
        thread->closed = false;
        sink->reopen(thread);
    }
    if (fork_wiped.stage == STAGE_RECORDING)
        records_note_holding(true);
    if (!thread && fork_wiped.stage != STAGE_OFF) {
        file_report_loss(ENOMEM);
        file_count_lost(1);
    }
    section_activate(thread && !vfork_child_is_running(thread) ? thread : NULL);
    section_end();
    return thread;
}

static void end_recording(Thread *thread) {
    section_begin();
    if (thread->locker) /* it may have been cancelled in a wait */
        waits_finish(thread->locker, ENDING_GAVE_UP);
    sampler_stop(thread);
    coroutines_leave_to(thread, 0, (Departure){0});
    thread_describe(thread, FT_THREAD_ENDED);
    lock_acquire();
    thread_pool_note_end(thread);
    lock_release();
    section_end();
}

/* FTRACE_DURATION has run out. An analyzer that has attached restores the code itself. */
static void retire(Thread *thread) {
    if (thread->vfork.pending)
        return;
    section_begin();
    lock_acquire();
    if (patcher && !late_lease && fork_wiped.stage == STAGE_RECORDING)
        patcher->restore_all();
    threads_stop_recording();
    sampler_halt(thread);
    section_activate(NULL);
    lock_release();
    section_end();
}

Thread *thread_for_event(uintptr_t sp) {
    if (UNLIKELY(late_lease_has_ended()) && section_depth() == 0) {
        upcalls.notice_end();
        return NULL;
    }
    Thread *thread = active_thread;
    if (!(thread && fork_wiped.stage != STAGE_NEW) && !(thread = activate(sp)))
        return NULL;
    if (!schedule.is_over) {
        log_settle(thread);
        sampler_collect(thread, false);
    }
    if (thread->probe_verdict.bits)
        return thread;
    if (!schedule.is_over)
        schedule_catch_up(thread);
    if (!schedule.is_over)
        return thread;
    retire(thread);
    return NULL;
}

Thread *thread_if_recording(uintptr_t sp) {
    return own_thread() ? thread_for_event(sp) : NULL;
}

void thread_end(void) {
    Thread *thread = thread_if_recording(0);
    if (thread && !thread->ended)
        end_recording(thread);
}

static void end_thread(void *unused) {
    (void)unused;
    thread_end();
}

void threads_prepare(void) {
    /* Setting one of the first keys allocates nothing. */
    enum { KEYS_WITHOUT_MALLOC = 32 };
    static bool is_prepared;
    if (!is_prepared)
        has_end_key =
            pthread_key_create(&end_key, end_thread) == 0 && end_key < KEYS_WITHOUT_MALLOC;
    is_prepared = true;
}

static void finish(Thread *thread) {
    bool quiet = thread == own_thread() || (thread->ended && thread_is_dead(thread));
    if (thread == own_thread()) {
        sampler_stop(thread);
        section_activate(NULL);
    }
    thread->closed = quiet;
    sink->close(thread, quiet);
    lockers_send(thread);
}

static void settle(Thread *thread) {
    if (thread->ended)
        return;
    sampler_settle(thread);
    thread_describe(thread, FT_THREAD_RUNNING);
}

void threads_settle(void) {
    uint64_t process_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    thread_pool_visit(settle);
    thread_records_sum_up(process_cpu_ns);
}

void threads_finish(void) {
    threads_settle();
    thread_pool_visit(finish);
}

/* This thread may have been interrupted in the recorder, so it is treated like the others. */
void threads_stop_recording(void) {
    if (process_is_recording()) {
        Task *task = task_current();
        Thread *own = task->thread;
        FtClockSync end = clock_sync();
        task->thread = NULL;
        threads_finish();
        task->thread = own;
        RECORD_TEXT(FT_RECORD_DETACHED, NULL);
        process_end(end);
    }
    fork_wiped.variant = VARIANT_NONE;
    fork_wiped.stage = STAGE_OFF;
}

static void send(Thread *thread) {
    if (!thread->log.losing) /* or they would be counted again */
        sink->close(thread, false);
    lockers_send(thread);
}

void threads_send(void) {
    thread_pool_visit(send);
}
