/* The waits that FTRACE_LOCKS recorded in a run, with their names. profiler_locks() gives these. */
#ifndef LOCKS_LOCKS_H
#define LOCKS_LOCKS_H

#include "calls/run.h"
#include "locks/lock_wait.h"

typedef struct Locks Locks;

/* Reads every wait once, to name the locks. `run` must outlive the result, and not be updated. */
Locks *locks_open(const Run *run);
void locks_free(Locks *locks);

/* Whether any process had FTRACE_LOCKS. */
bool locks_were_recorded(const Locks *locks);

/* Adds texts on the waits that are missing. */
void locks_warn(const Locks *locks, GPtrArray *warnings);

/* `wait` and its shares last until the callback returns; the rest, as long as the Locks. */
typedef void (*LockWaitFunc)(void *data, const LockWait *wait);

/* The waits of `thread` that lie between two times, in time order and clipped to them. A `to_ns` of
 * 0 is the end. Reads only the chunks that hold some. Sums are given only for the whole run. */
void locks_visit(Locks *locks, const ThreadInfo *thread, int64_t from_ns, int64_t to_ns,
                 LockWaitFunc found, void *data);

#endif
