/* Samples from a thread's CPU timer. Beside a perf ring, the timer only has that drained. */
#ifndef PRELOAD_FROM_TIMER_H
#define PRELOAD_FROM_TIMER_H

#include "record/thread.h"

/* Only inside a section. */
void from_timer_start(Thread *thread, uint64_t period_ns);
void from_timer_stop(Thread *thread);

/* The thread's alternate signal stack has changed. Only inside a section. */
void from_timer_update(Thread *thread);

/* Control is about to go from `sp` to `target`, perhaps out of a signal handler. Anywhere. */
void from_timer_before_jump(Thread *thread, uintptr_t sp, uintptr_t target);

#endif
