#include "life/thread.h"

#include <errno.h>
#include <pthread.h>

#include "base/clock.h"
#include "base/settings.h"
#include "entry/calibrate.h"
#include "life/process.h"
#include "record/log.h"
#include "record/thread_record.h"
#include "record/tree.h"
#include "sampling/sampler.h"
#include "stack/sites.h"
#include "stack/stack.h"
#include "store/records.h"

/* So many ended threads keep their own tree or ring; beyond that, new threads take their place. */
enum { ENDED_THREADS_KEPT = 64, REAPING_ATTEMPTS = 4 };

typedef struct {
    Thread *first, *last;
    size_t count;
} ThreadList;

static struct {
    ThreadList running;
    ThreadList ended; /* their destructor has run, but later ones may still make calls */
    uint32_t last_index;
    uint32_t generation;
} threads;

static pthread_key_t end_key;
static bool has_end_key;

static void list_append(ThreadList *list, Thread *thread) {
    thread->next = NULL;
    thread->previous = list->last;
    *(list->last ? &list->last->next : &list->first) = thread;
    list->last = thread;
    list->count++;
}

static void list_remove(ThreadList *list, Thread *thread) {
    *(thread->previous ? &thread->previous->next : &list->first) = thread->next;
    *(thread->next ? &thread->next->previous : &list->last) = thread->previous;
    list->count--;
}

uint64_t thread_pause(void) {
    section_begin();
    return clock_ticks();
}

void thread_note_pause(Thread *thread, uint64_t since) {
    if (section_depth() > 1)
        return;
    thread->pause_start = since;
    thread->pause_end = clock_ticks();
    if (in_summary_mode())
        sampler_collect(thread, true);
    else
        log_add_stretch(thread, FT_STATE_TRACER, since, 0);
}

void thread_resume(Thread *thread, uint64_t since) {
    thread_note_pause(thread, since);
    section_end();
}

static bool is_dead(const Thread *thread) {
    return SYSTEM_CALL(tgkill, process_pid, thread->tid, 0) == -ESRCH;
}

/* A dead thread whose memory, and in summary mode whose tree, a new one can have; or NULL. */
static Thread *reap(void) {
    size_t kept = settings.mode == FT_MODE_TRACE ? 0 : ENDED_THREADS_KEPT;
    for (int i = 0; i < REAPING_ATTEMPTS && threads.ended.count > kept; i++) {
        Thread *thread = threads.ended.first;
        list_remove(&threads.ended, thread);
        if (is_dead(thread)) {
            log_release(thread);
            return thread;
        }
        list_append(&threads.ended, thread);
    }
    return NULL;
}

/* A forked child keeps its Thread where it is, as a hook that a signal interrupted may be
 * using it. */
static bool renew(Thread *thread, uintptr_t sp) {
    bool inherited = thread == own_thread();
    *thread = (Thread){
        .frames = thread->frames,
        .frames_limit = thread->frames_limit,
        .jump_points = thread->jump_points,
        .signal_stack.lent = thread->signal_stack.lent,
        .log.first_cursor = thread->log.first_cursor,
        .tree = inherited ? (Tree){0} : thread->tree,
        .index = !inherited && thread->tree.first ? thread->index : ++threads.last_index,
        .tid = (uint32_t)SYSTEM_CALL(gettid),
        .generation = threads.generation,
        .coroutine_root = thread->coroutine_root,
        .handler_root = thread->handler_root,
    };
    thread->watch = &thread->seen;
    if ((in_summary_mode() && !tree_open(thread)) ||
        !stack_reset(thread, sp, sites_bottom_value(thread)))
        return false;
    log_init(thread);
    list_append(&threads.running, thread);
    return true;
}

static Thread *attach(uintptr_t sp) {
    Task *task = task_current();
    Thread *thread = task->thread;
    bool inherited = thread != NULL;
    uint32_t inherited_depth = inherited ? stack_depth(thread) : 0;
    if (inherited)
        sampler_disown(thread);
    lock_acquire();
    bool ready = process_begin() && !task->refused &&
                 (thread || (thread = reap()) || (thread = arena_allocate(sizeof *thread))) &&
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
    if (thread->index == 1 && !inherited)
        calibrate();
    sampler_start(thread);
    thread_describe(thread, FT_THREAD_STARTED);
    for (uint32_t depth = 1; depth <= inherited_depth; depth++)
        stack_resume(thread, *stack_frame(thread, depth));
    return thread;
}

/* While a vfork child runs, every hook comes this way, so the parent's first one can clean up. */
static bool vfork_child_is_running(Thread *thread) {
    if (thread->vfork.pending && SYSTEM_CALL(getpid) == thread->vfork.pid) {
        thread->vfork.pending = false;
        log_settle(thread);
        stack_unwind_to(thread, thread->vfork.depth, FT_LEAVE_ABANDONED);
    }
    return thread->vfork.pending;
}

void thread_expect_vfork(Thread *thread) {
    thread->vfork.pending = true;
    thread->vfork.depth = stack_depth(thread);
    thread->vfork.pid = SYSTEM_CALL(getpid);
    active_thread = NULL;
}

static bool is_current(const Thread *thread) {
    return thread && fork_wiped.variant != VARIANT_UNSET &&
           thread->generation == threads.generation;
}

static Thread *activate(uintptr_t sp) {
    const Task *task = task_current();
    Thread *thread = task->thread;
    if (task->section.depth > 0 || fork_wiped.variant == VARIANT_OFF)
        return NULL;
    if (task_is_crowded() && is_current(thread) && !thread->closed && !thread->vfork.pending)
        return thread;
    section_begin();
    thread = is_current(task->thread) ? task->thread : attach(sp);
    if (thread && thread->closed) {
        thread->closed = false;
        log_reopen(thread);
        tree_reopen(thread);
    }
    if (!thread && fork_wiped.variant != VARIANT_OFF) {
        file_report_loss(ENOMEM);
        file_count_lost(1);
    }
    section_activate(thread && !vfork_child_is_running(thread) ? thread : NULL);
    section_end();
    return thread;
}

Thread *thread_for_event(uintptr_t sp) {
    Thread *thread = active_thread;
    if (!(thread && fork_wiped.variant != VARIANT_UNSET) && !(thread = activate(sp)))
        return NULL;
    log_settle(thread);
    sampler_collect(thread, false);
    return thread;
}

Thread *thread_for_jump(uintptr_t sp) {
    return own_thread() ? thread_for_event(sp) : NULL;
}

void thread_end(void) {
    Thread *thread = thread_for_jump(0);
    if (!thread || thread->ended)
        return;
    section_begin();
    sampler_stop(thread);
    stack_unwind_to(thread, 0, FT_LEAVE_ABANDONED);
    thread_describe(thread, FT_THREAD_ENDED);
    lock_acquire();
    thread->ended = true;
    list_remove(&threads.running, thread);
    list_append(&threads.ended, thread);
    lock_release();
    section_end();
}

static void end_thread(void *unused) {
    (void)unused;
    thread_end();
}

void threads_prepare(void) {
    /* Setting one of the first keys allocates nothing. */
    enum { KEYS_WITHOUT_MALLOC = 32 };
    has_end_key = pthread_key_create(&end_key, end_thread) == 0 && end_key < KEYS_WITHOUT_MALLOC;
}

void threads_begin(void) {
    threads = (typeof(threads)){.generation = threads.generation + 1};
}

static void finish(Thread *thread) {
    bool quiet = thread == own_thread() || (thread->ended && is_dead(thread));
    if (thread == own_thread()) {
        sampler_stop(thread);
        section_activate(NULL);
    }
    if (!thread->ended)
        thread_describe(thread, FT_THREAD_RUNNING);
    thread->closed = quiet;
    if (in_summary_mode())
        tree_keep(thread, quiet);
    else if (quiet)
        log_close(thread);
    else
        log_abandon(thread);
}

void threads_finish(void) {
    for (Thread *thread = threads.running.first; thread; thread = thread->next)
        finish(thread);
    for (Thread *thread = threads.ended.first; thread; thread = thread->next)
        finish(thread);
}
