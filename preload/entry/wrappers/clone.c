/* Tasks that share the caller's memory and thread-local storage while it goes on: see task.h. */
#include <sched.h>
#include <stdarg.h>

#include "base/arena.h"
#include "base/lock.h"
#include "entry/wrappers/original.h"
#include "life/threads.h"

WRAPS(clone);

CALLS_FOR_THE_PROGRAM static int run_guest(void *data) {
    Guest *guest = data;
    guest->tid = (int)SYSTEM_CALL(gettid);
    /* So that the kernel tells of an exec or a kill, unless the program asked to be told. */
    if (!guest->has_own_clear_tid)
        SYSTEM_CALL(set_tid_address, &guest->tid);
    int status = guest->routine(guest->argument);
    thread_end();
    if (guest->has_own_clear_tid)
        guest->tid = 0;
    return status;
}

static Guest *add_guest(void) {
    section_begin();
    lock_acquire();
    Guest *guest = task_add_guest(arena_allocate);
    lock_release();
    section_end();
    return guest;
}

WRAPPER int clone(int (*routine)(void *), void *stack, int flags, void *argument, ...) {
    va_list rest;
    va_start(rest, argument);
    void *parent_tid = va_arg(rest, void *), *storage = va_arg(rest, void *),
         *child_tid = va_arg(rest, void *);
    va_end(rest);

    bool is_guest = routine && (flags & (CLONE_VM | CLONE_VFORK | CLONE_SETTLS)) == CLONE_VM;
    Guest *guest = is_guest ? add_guest() : NULL;
    if (!guest)
        return ORIGINAL(clone)(routine, stack, flags, argument, parent_tid, storage, child_tid);
    guest->routine = routine;
    guest->argument = argument;
    guest->has_own_clear_tid = flags & CLONE_CHILD_CLEARTID;
    int tid = ORIGINAL(clone)(run_guest, stack, flags, guest, parent_tid, storage, child_tid);
    if (tid < 0)
        guest->tid = 0;
    return tid;
}
