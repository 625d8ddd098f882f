/* When each thread of a run starts and ends, and which of its frames are open then. */
#ifndef CALLS_THREAD_ENDS_H
#define CALLS_THREAD_ENDS_H

#include "calls/process.h"

/* Takes the lists of a Run. Reads only the last chunks of the streams that have changed. */
void thread_ends_find(const GPtrArray *traces, const GPtrArray *processes,
                      const GPtrArray *threads);

#endif
