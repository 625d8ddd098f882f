/* Reads the waits of one thread, as the trace has them: in ticks and ids. */
#ifndef LOCKS_LOCK_STREAM_H
#define LOCKS_LOCK_STREAM_H

#include "calls/process.h"
#include "ftrace_lock_format.h"

typedef struct {
    FtLockWait wait;
    FtLockShare shares[FT_MOST_SHARES];
    bool is_sum, unfinished;
} RawWait;

typedef void (*RawWaitFunc)(void *data, const Thread *thread, const RawWait *raw);

/* False if the thread has none. Its counts are within bounds. */
bool lock_stream_state(const Thread *thread, FtLockState *state);

/* The finished waits in one of the stream's chunks. */
void lock_stream_read(const Thread *thread, guint chunk, RawWaitFunc found, void *data);

/* The waits that the process's threads were in when it ended, each with those who held the lock
 * then. `threads` are all of its Threads, and `last_ticks` the latest time in their waits. */
void lock_stream_read_unfinished(const Thread *const *threads, size_t count, uint64_t last_ticks,
                                 RawWaitFunc found, void *data);

#endif
