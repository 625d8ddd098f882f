#include "base/section.h"

#include <errno.h>
#include <signal.h>
#include <sys/single_threaded.h>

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

uint64_t section_signals(void) {
    struct {
        void (*handler)(int);
        uint64_t rest[3];
    } action = {.handler = SIG_ERR};
    SYSTEM_CALL(rt_sigaction, SIGCHLD, NULL, &action, sizeof(uint64_t));
    return action.handler == SIG_DFL ? ~(UINT64_C(1) << (SIGCHLD - 1)) : UINT64_MAX;
}

void section_begin(void) {
    Section *section = own_section();
    if (section->depth == 0) {
        probe_stack();
        /* A handler may run a whole section before the mask takes effect: keep nothing yet. */
        const uint64_t all = __libc_single_threaded ? UINT64_MAX : section_signals();
        uint64_t mask = 0;
        SYSTEM_CALL(rt_sigprocmask, SIG_BLOCK, &all, &mask, sizeof all);
        section->saved_mask = mask;
        section->saved_errno = errno;
        section->saved_thread = active_thread;
        active_thread = NULL;
    } else if (active_thread) {
        section->stand_in = active_thread;
        section->stand_in_depth = section->depth;
        active_thread = NULL;
    }
    section->depth++;
}

void section_end(void) {
    Section *section = own_section();
    if (--section->depth > 0) {
        if (section->stand_in && section->depth == section->stand_in_depth) {
            active_thread = section->stand_in;
            section->stand_in = NULL;
        }
        return;
    }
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
