/* Writing to an output that takes bytes only in sequence, such as a pipe. Only inside a section,
 * with the lock held. */
#ifndef PRELOAD_STREAM_H
#define PRELOAD_STREAM_H

#include "base/system.h"

/* Writes all of it, with no other process's bytes in between. `fd` must not block. Gives up with
 * -FT_LOSS_STALLED if the reader keeps the program from its signals, or has stopped for good. */
int stream_write(int fd, const void *data, size_t size);

#endif
