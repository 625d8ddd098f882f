/* Keeps a thread's perf ring within its half of FTRACE_OVERHEAD. */
#ifndef PRELOAD_THRIFT_H
#define PRELOAD_THRIFT_H

#include "record/thread.h"

/* Lowers the rate, or gives the ring up. Only inside a section, just after a collection. */
void thrift_review(Thread *thread);

#endif
