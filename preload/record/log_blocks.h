/* Which block a log fills next, and what becomes of the full ones. Only inside a section. */
#ifndef PRELOAD_LOG_BLOCKS_H
#define PRELOAD_LOG_BLOCKS_H

#include "record/thread.h"

/* In trace mode, after packing the `used` slots of the present one; NULL when the file takes no
 * more. */
Block *log_blocks_next_in_trace(Log *log, uint32_t used);

/* In ring mode: a new block while the ring is below its size, and then the oldest. With the lock
 * held, against a snapshot. */
Block *log_blocks_next_in_ring(Log *log);

/* As block_keep(), for all of them. */
void log_blocks_keep(const Log *log, bool quiet);

void log_blocks_release_ring(Log *log);

#endif
