#include "life/threads.h"

#include <errno.h>
#include <pthread.h>

#include "base/arena.h"
#include "base/fork_wiped.h"
#include "base/lock.h"
#include "base/settings.h"
#include "life/process.h"
#include "record/log.h"
#include "record/sink.h"
#include "record/thread_record.h"
#include "record/upcalls.h"
#include "sampling/sampler.h"
#include "stack/coroutines.h"
#include "stack/repair.h"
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
            sink->release(thread);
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
        .repair = inherited ? thread->repair : (Repair){.jump_points = thread->repair.jump_points},
        .signal_stack.lent = thread->signal_stack.lent,
        .log.first_cursor = thread->log.first_cursor,
        .tree = inherited ? (Tree){0} : thread->tree,
        .index = !inherited && thread->tree.first ? thread->index : ++threads.last_index,
        .tid = (uint32_t)SYSTEM_CALL(gettid),
        .generation = process_generation,
    };
    thread->watch = &thread->seen;
    thread->tick = &thread->tick_seen;
    Verdict bottom;
    if (!stack_reset(thread, sp) || !sink->open(thread, &bottom))
        return false;
    stack_set_bottom(thread, bottom);
    if (!inherited)
        repair_begin_thread(thread, sp);
    list_append(&threads.running, thread);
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
    bool ready = begin_process() && !task->refused &&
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
    if (thread->index == 1)
        upcalls.calibrate();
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
    if (task->section.depth > 0 || fork_wiped.stage == STAGE_OFF)
        return NULL;
    if (task_is_crowded() && is_current(thread) && !thread->closed && !thread->vfork.pending)
        return thread;
    section_begin();
    thread = is_current(task->thread) ? task->thread : attach(sp);
    if (thread && thread->closed) {
        thread->closed = false;
        sink->reopen(thread);
    }
    if (!thread && fork_wiped.stage != STAGE_OFF) {
        file_report_loss(ENOMEM);
        file_count_lost(1);
    }
    section_activate(thread && !vfork_child_is_running(thread) ? thread : NULL);
    section_end();
    return thread;
}

Thread *thread_for_event(uintptr_t sp) {
    Thread *thread = active_thread;
    if (!(thread && fork_wiped.stage != STAGE_NEW) && !(thread = activate(sp)))
        return NULL;
    log_settle(thread);
    sampler_collect(thread, false);
    return thread;
}

Thread *thread_if_recording(uintptr_t sp) {
    return own_thread() ? thread_for_event(sp) : NULL;
}

void thread_end(void) {
    Thread *thread = thread_if_recording(0);
    if (!thread || thread->ended)
        return;
    section_begin();
    sampler_stop(thread);
    coroutines_leave_to(thread, 0, (Departure){0});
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
    static bool is_prepared;
    if (!is_prepared)
        has_end_key =
            pthread_key_create(&end_key, end_thread) == 0 && end_key < KEYS_WITHOUT_MALLOC;
    is_prepared = true;
}

static void finish(Thread *thread) {
    bool quiet = thread == own_thread() || (thread->ended && is_dead(thread));
    if (thread == own_thread()) {
        sampler_stop(thread);
        section_activate(NULL);
    }
    thread->closed = quiet;
    sink->close(thread, quiet);
}

void threads_settle(void) {
    uint64_t process_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    for (Thread *thread = threads.running.first; thread; thread = thread->next) {
        sampler_settle(thread);
        thread_describe(thread, FT_THREAD_RUNNING);
    }
    thread_records_sum_up(process_cpu_ns);
}

void threads_finish(void) {
    threads_settle();
    for (Thread *thread = threads.running.first; thread; thread = thread->next)
        finish(thread);
    for (Thread *thread = threads.ended.first; thread; thread = thread->next)
        finish(thread);
}
