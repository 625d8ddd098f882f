/* What the trace says about a thread: its name and its use of the CPU. Only inside a section. */
#ifndef PRELOAD_THREAD_RECORD_H
#define PRELOAD_THREAD_RECORD_H

#include "ftrace_record_format.h"
#include "record/thread.h"

/* Of any thread of this process. */
void thread_describe(Thread *thread, FtThreadPhase phase);

/* The same with no time, for one that is gone. */
void thread_describe_dead(const Thread *thread, FtThreadPhase phase);

/* Describes the calling thread again if its name has changed. */
void thread_check_name(Thread *thread);

/* Whether any thread of this process is on a CPU or waiting for one. */
bool thread_is_runnable(const Thread *thread);

/* For a new process, with the lock held. */
void thread_records_begin(void);

/* Sets the process's CPU clock, read before its threads were last described, against their sum. */
void thread_records_sum_up(uint64_t process_cpu_ns);

#endif
