/* What is known of a thread's time besides its calls: where that comes from, how long the thread
 * lived, and what it did in its tail, between its last word and the end of its process. */
#ifndef CALLS_THREAD_TIMES_H
#define CALLS_THREAD_TIMES_H

#include "calls/process.h"
#include "trace/tree.h"

/* Of its times in summary mode; 0 for timestamps. */
FtSource thread_time_source(const Thread *thread);

/* Whether it says when it was blocked or pre-empted. */
bool thread_has_switches(const Thread *thread);

/* Moves `last_seen_ticks` on to when a killed process was seen to end, if that was much later. */
void process_find_death(Process *process);

/* Works out the tail of a thread whose stream ends at `last_ticks`, once `closing_ticks` is set. */
void thread_find_tail(Thread *thread, uint64_t last_ticks);

/* A tree lacks its tail, which belongs to the current frame. With `cpu_clock`, a tail is left out
 * unless it is known how much of it was running. */
void thread_add_tail(const Thread *thread, Tree *tree, bool cpu_clock);

/* Reads a running thread's CPU clock, which it records only as it starts and ends. */
bool thread_update_cpu_time(Thread *thread);

/* Summed over the threads that share its row. */
uint64_t thread_lifetime_ticks(const Thread *thread);

#endif
