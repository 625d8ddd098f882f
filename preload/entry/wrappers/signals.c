/* With FTRACE_SAMPLE, the calls that decide where the CPU timer's signal lands: see signal_stack.h.
 * What the program reads back is what it set. */
#include <errno.h>
#include <signal.h>

#include "base/settings.h"
#include "entry/wrappers/original.h"
#include "kernel/cpu_timer.h"
#include "life/threads.h"
#include "sampling/from_timer.h"

WRAPS(sigaction);
WRAPS(sigaltstack);

WRAPPER int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    if (!settings.sample_hz)
        return ORIGINAL(sigaction)(number, action, old);
    struct sigaction shielded;
    if (action && (action->sa_flags & SA_ONSTACK)) {
        shielded = *action;
        cpu_timer_mask(&shielded.sa_mask, true);
        action = &shielded;
    }
    int result = ORIGINAL(sigaction)(number, action, old);
    if (result == 0 && action && number == SIGCHLD)
        cpu_timer_reclaim_signal();
    if (result == 0 && old && (old->sa_flags & SA_ONSTACK))
        cpu_timer_mask(&old->sa_mask, false);
    return result;
}

WRAPPER int sigaltstack(const stack_t *stack, stack_t *old) {
    Thread *thread = settings.sample_hz ? thread_if_recording(CALLER_STACK_POINTER()) : NULL;
    if (!thread)
        return ORIGINAL(sigaltstack)(stack, old);
    section_begin();
    int result = ORIGINAL(sigaltstack)(stack, old), error = errno;
    if (result == 0 && old && old->ss_sp == thread->signal_stack.lent)
        *old = (stack_t){.ss_flags = SS_DISABLE};
    if (result == 0 && stack && !thread->vfork.pending)
        from_timer_update(thread);
    section_end();
    errno = error;
    return result;
}
