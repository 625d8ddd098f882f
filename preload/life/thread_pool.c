#include "life/thread_pool.h"

#include <errno.h>

#include "base/arena.h"
#include "base/memory.h"
#include "base/settings.h"
#include "life/process.h"
#include "record/sink.h"
#include "record/thread_record.h"
#include "sampling/sampler.h"
#include "stack/stack.h"

/* So many ended threads keep their own tree or ring; beyond that, new threads take their place. */
enum { ENDED_THREADS_KEPT = 64, REAPING_ATTEMPTS = 4, RUNNING_CHECKED = 2 };

typedef struct {
    Thread *first, *last;
    size_t count;
} ThreadList;

static struct {
    ThreadList running, ended, unused;
    Thread *inherited; /* where in `all` to look on for the parent's */
    bool has_first_thread;
} pool;

static Thread *all; /* linked by `older`; whole at any moment, so a forked child can use it */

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

void thread_pool_begin(void) {
    pool = (typeof(pool)){.inherited = all};
}

/* A task from clone() may be a process of its own. */
bool thread_is_dead(const Thread *thread) {
    return SYSTEM_CALL(tgkill, process_pid, thread->tid, 0) == -ESRCH &&
           SYSTEM_CALL(tgkill, thread->tid, thread->tid, 0) == -ESRCH;
}

void thread_pool_add(Thread *thread) {
    pool.has_first_thread |= thread->tid == (uint32_t)process_pid;
    list_append(&pool.running, thread);
}

void thread_pool_give_back(Thread *thread) {
    list_append(&pool.unused, thread);
}

void thread_pool_note_end(Thread *thread) {
    thread->ended = true;
    list_remove(&pool.running, thread);
    list_append(&pool.ended, thread);
}

/* A thread that makes the exit system call itself runs no destructor. Each new thread looks for
 * more than one such, so they cannot pile up. */
static void find_vanished(void) {
    for (size_t i = 0; i < RUNNING_CHECKED && i < pool.running.count; i++) {
        Thread *thread = pool.running.first;
        if (thread->tid == (uint32_t)process_pid || !thread_is_dead(thread)) {
            list_remove(&pool.running, thread);
            list_append(&pool.running, thread);
            continue;
        }
        sampler_release(thread);
        if (sink->times_by_sampling) /* a tree counts its calls as they end; a log leaves them open
                                      */
            stack_unwind_to(thread, 0, FT_LEAVE_ABANDONED);
        thread_describe_dead(thread, FT_THREAD_ENDED);
        thread_pool_note_end(thread);
    }
}

static Thread *reap(size_t kept) {
    for (int i = 0; i < REAPING_ATTEMPTS && pool.ended.count > kept; i++) {
        Thread *thread = pool.ended.first;
        list_remove(&pool.ended, thread);
        if (thread_is_dead(thread)) {
            sink->release(thread);
            return thread;
        }
        list_append(&pool.ended, thread);
    }
    return NULL;
}

/* The thread that forked keeps its own, which is not known until it has made a call. */
static Thread *take_inherited(void) {
    while (pool.has_first_thread && pool.inherited) {
        Thread *thread = pool.inherited;
        pool.inherited = thread->older;
        if (thread->generation != process_generation) {
            thread->tree = (Tree){0};
            return thread;
        }
    }
    return NULL;
}

static Thread *take_unused(void) {
    Thread *thread = pool.unused.first;
    if (thread) {
        list_remove(&pool.unused, thread);
    } else if (!(thread = take_inherited()) && (thread = arena_allocate(sizeof *thread))) {
        thread->older = all;
        __atomic_store_n(&all, thread, __ATOMIC_RELEASE);
    }
    return thread;
}

Thread *thread_pool_take(void) {
    find_vanished();
    bool keeps_ended = settings.mode != FT_MODE_TRACE && !file_is_full() && memory_can_spare(0);
    Thread *thread = reap(keeps_ended ? ENDED_THREADS_KEPT : 0);
    return thread ? thread : take_unused();
}

void thread_pool_visit(void (*visit)(Thread *thread)) {
    for (Thread *thread = pool.running.first; thread; thread = thread->next)
        visit(thread);
    for (Thread *thread = pool.ended.first; thread; thread = thread->next)
        visit(thread);
}
