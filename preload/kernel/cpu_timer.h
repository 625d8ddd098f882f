/* A timer on a thread's CPU clock. It fires only while the thread runs, so it interrupts no wait.
 * Only inside a section and on that thread, unless a function says otherwise. */
#ifndef PRELOAD_CPU_TIMER_H
#define PRELOAD_CPU_TIMER_H

#include <signal.h>

#include "base/system.h"

typedef struct {
    int id;
    uint64_t period_ns; /* 0 if there is no timer */
} CpuTimer;

/* Runs in a signal handler, with every signal blocked. */
typedef void (*CpuTimerFunc)(uintptr_t pc, uintptr_t sp, uintptr_t fp);

CpuTimer cpu_timer_create(uint64_t period_ns, CpuTimerFunc function);
void cpu_timer_delete(CpuTimer timer);

/* Drops a signal that is on its way. The next comes after `delay_ns`, or with 0 never. */
void cpu_timer_restart(CpuTimer timer, uint64_t delay_ns);

/* Adds the timer's signal to a mask or takes it out, which libc refuses to do. Anywhere. */
void cpu_timer_mask(sigset_t *mask, bool blocked);

/* Lets the signal through once the section ends. */
void cpu_timer_unblock(void);

/* Takes the signal back from glibc, which claims it when the first thread is created. Anywhere. */
void cpu_timer_reclaim_signal(void);

#endif
