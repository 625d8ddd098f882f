/* Counts the calls that filters leave out, so that their cost can be taken out too.
 *
 * Each takes one off the thread's countdown. The call that runs it out is a random sample: the
 * whole batch is recorded as calls of its kind, in the frame that it was made from. */
#ifndef PRELOAD_TALLY_H
#define PRELOAD_TALLY_H

#include "record/thread.h"

/* Returns whether tally_record() is due. */
ALWAYS_INLINE bool tally_count(Thread *thread) {
    return --thread->tally_countdown < 0;
}

/* Anywhere. */
void tally_record(Thread *thread, FtEntry entry);

#endif
