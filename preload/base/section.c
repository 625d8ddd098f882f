#include "base/section.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <string.h>

enum { ARENA_STEP = 256 * 1024, CACHE_LINE = 64 };

ForkWiped fork_wiped;
THREAD_LOCAL struct Thread *volatile active_thread;

static Section *own_section(void) {
    return &task_current()->section;
}

/* A program may recover from overflowing its stack, but only while SIGSEGV is not blocked. */
static __attribute__((noinline)) void probe_stack(void) {
    enum { MOST_NEEDED = 2048 };
    char room[MOST_NEEDED], *lowest = room;
    __asm__("" : "+r"(lowest));
    (void)*(volatile char *)lowest;
}

void section_begin(void) {
    Section *section = own_section();
    if (section->depth == 0) {
        probe_stack();
        /* A handler may run a whole section before the mask takes effect: keep nothing yet. */
        const uint64_t all = UINT64_MAX;
        uint64_t mask = 0;
        SYSTEM_CALL(rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof all);
        section->saved_mask = mask;
        section->saved_errno = errno;
        section->saved_thread = active_thread;
        active_thread = NULL;
    }
    section->depth++;
}

void section_end(void) {
    Section *section = own_section();
    if (--section->depth > 0)
        return;
    const uint64_t mask = section->saved_mask;
    if (!task_is_crowded()) { /* or these are another task's too */
        errno = section->saved_errno;
        active_thread = section->saved_thread;
    }
    SYSTEM_CALL(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

unsigned section_depth(void) {
    return own_section()->depth;
}

void section_activate(struct Thread *thread) {
    own_section()->saved_thread = thread;
}

void section_unblock(uint64_t signals) {
    own_section()->saved_mask &= ~signals;
}

void lock_acquire(void) {
    uint32_t expected = 0;
    if (own_section()->lock_depth++ > 0 ||
        __atomic_compare_exchange_n(&fork_wiped.lock, &expected, 1, false, __ATOMIC_ACQUIRE,
                                    __ATOMIC_RELAXED))
        return;
    while (__atomic_exchange_n(&fork_wiped.lock, 2, __ATOMIC_ACQUIRE) != 0)
        SYSTEM_CALL(futex, &fork_wiped.lock, FUTEX_WAIT_PRIVATE, 2, NULL);
}

void lock_release(void) {
    if (--own_section()->lock_depth == 0 &&
        __atomic_exchange_n(&fork_wiped.lock, 0, __ATOMIC_RELEASE) == 2)
        SYSTEM_CALL(futex, &fork_wiped.lock, FUTEX_WAKE_PRIVATE, 1);
}

void *arena_allocate(size_t size) {
    size = round_up(size, CACHE_LINE); /* so that threads never share a line */
    if (size > ARENA_STEP / 4)
        return system_allocate(size);
    lock_acquire();
    if (size > fork_wiped.arena_left) {
        fork_wiped.arena = system_allocate(ARENA_STEP);
        fork_wiped.arena_left = fork_wiped.arena ? ARENA_STEP : 0;
    }
    char *memory = fork_wiped.arena;
    if (memory) {
        fork_wiped.arena += size;
        fork_wiped.arena_left -= size;
    }
    lock_release();
    return memory;
}

char *arena_copy(const char *bytes, size_t count) {
    char *copy = arena_allocate(count + 1);
    return copy ? memcpy(copy, bytes, count) : NULL;
}
