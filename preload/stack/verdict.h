/* Decides how a call is recorded: its id, and what the filters make of it. Anywhere. */
#ifndef PRELOAD_VERDICT_H
#define PRELOAD_VERDICT_H

#include "record/thread.h"

/* Sets the verdict of a frame that is about to go on top of the thread's stack. With `remember`,
 * the fast path will find it by itself from now on. */
void verdict_resolve(Thread *thread, Frame *frame, bool remember);

/* Comes before any search for a frame's verdict: see frames_verdict_is_stale(). */
static inline void verdict_begin(const Thread *thread, Frame *frame) {
    frame->generation = __atomic_load_n(&thread->generation, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

#endif
