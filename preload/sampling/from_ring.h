/* Samples and context switches from a thread's perf ring. Only inside a section. */
#ifndef PRELOAD_FROM_RING_H
#define PRELOAD_FROM_RING_H

#include "ftrace_record_format.h"
#include "record/thread.h"

/* Opens one and watches it. A period of 0 asks for switches alone. Returns 0 if there is none. */
FtSource from_ring_start(Thread *thread, uint64_t period_ns);

void from_ring_collect(Thread *thread, bool in_tracer);

#endif
