/* A timer on a thread's CPU clock. It fires only while the thread runs, so it interrupts no wait.
 */
#ifndef PRELOAD_CPU_TIMER_H
#define PRELOAD_CPU_TIMER_H

#include "system.h"

/* Runs in a signal handler, with every signal blocked. */
typedef void (*CpuTimerFunc)(uintptr_t pc, uintptr_t sp);

/* For the calling thread. Returns a handle, or 0. Only inside a section. */
int cpu_timer_start(uint64_t period_ns, CpuTimerFunc function);
void cpu_timer_stop(int handle);

/* Takes the signal back from glibc, which claims it when the first thread is created. Anywhere. */
void cpu_timer_reclaim_signal(void);

#endif
