/* What the trace says about a thread: its name and its use of the CPU. Only inside a section. */
#ifndef PRELOAD_THREAD_RECORD_H
#define PRELOAD_THREAD_RECORD_H

#include "record/thread.h"

/* Of any thread of this process. */
void thread_describe(Thread *thread, FtThreadPhase phase);

/* Describes the calling thread again if its name has changed. */
void thread_check_name(Thread *thread);

#endif
