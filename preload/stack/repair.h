/* Keeps the shadow stack true when frames have ended unseen, or the thread has changed stacks:
 * __builtin_longjmp, cancellation, hand-written coroutines, signal stacks, and anything in a static
 * program. The machine's stack tells at the next call or return. jumps.h is for what a wrapper
 * announces beforehand, which is exact even for inlined frames. Anywhere. */
#ifndef PRELOAD_REPAIR_H
#define PRELOAD_REPAIR_H

#include "record/thread.h"

/* For a thread whose first frame is at `sp`. */
void repair_begin_thread(Thread *thread, uintptr_t sp);

/* Makes the top of the stack the true parent of `frame`, whose frame pointer is `fp`, and sets the
 * frame's traits. Returns whether the same call at the same distance from its parent can be trusted
 * without another look. */
bool repair_before_enter(Thread *thread, Frame *frame, uintptr_t fp);

/* Makes the top of the stack the frame that `exit` ends. False if no such frame is known. */
bool repair_before_exit(Thread *thread, const Frame *exit, uintptr_t fp);

/* The depth just below the frames of the innermost signal stack or coroutine; or 0, and false, if
 * the top is on the thread's own stack. */
bool repair_find_outer_top(const Thread *thread, uint32_t *depth);

#endif
