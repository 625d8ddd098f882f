/* The values of the calls that a thread is in. They may have been recorded long before. */
#ifndef CALLS_OPEN_VALUES_H
#define CALLS_OPEN_VALUES_H

#include "calls/excerpt.h"

/* Sets the thread's `open_values`. Reads only its last chunk, and those that are new. */
void open_values_update(Thread *thread, ExcerptReader *reader);

#endif
