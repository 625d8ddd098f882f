/* What the kernel has counted of a thread's time. Anywhere. */
#ifndef PRELOAD_CPU_USE_H
#define PRELOAD_CPU_USE_H

#include "base/system.h"

/* The CPU clock of any thread of this process; 0 if it cannot be read. */
uint64_t cpu_use_ns(uint32_t tid);

/* The calling thread's time as the kernel's ticks have found it: each tick counts whole, for where
 * it fell. These say where the last ticks fell, not how long anything took. 0 if unknown. */
uint64_t cpu_use_ticked_ns(void);
uint64_t cpu_use_ticked_in_kernel_ns(void);

/* How often the calling thread has given up the CPU of its own accord; 0 if unknown. */
long cpu_use_waits(void);

#endif
