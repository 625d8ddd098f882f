/* Summary times and context switches without perf, from the kernel's tick and the thread's CPU
 * clock. Only inside a section. */
#ifndef PRELOAD_FROM_TICKS_H
#define PRELOAD_FROM_TICKS_H

#include "record/thread.h"

/* False if the tick cannot be watched. */
bool from_ticks_start(Thread *thread);

void from_ticks_collect(Thread *thread, bool in_tracer);

#endif
