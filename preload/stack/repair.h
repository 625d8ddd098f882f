/* The one place that keeps the shadow stack true when frames end without their exit hook, or stacks
 * change: longjmp, unwinding, cancellation, coroutines, signal stacks.
 *
 * There are two sources of truth. Wrappers announce the jumps that they can see, which is exact
 * even for inlined frames. For the rest, stack pointers and return addresses tell at the
 * next hook. */
#ifndef PRELOAD_REPAIR_H
#define PRELOAD_REPAIR_H

#include "life/thread.h"

/* Makes the top of the stack the true parent of `frame`, and sets the frame's flags. Returns
 * whether the same call at the same distance from its parent can be trusted without
 * another look. */
bool repair_before_enter(Thread *thread, Frame *frame);

/* Makes the top of the stack the frame that `exit` ends. False if no such frame is known. */
bool repair_before_exit(Thread *thread, const Frame *exit);

/* Control is about to go from `sp` back to the frame whose stack pointer is `target`. Closes the
 * real frames on the way, and returns how many. Those inlined into the target stay. */
uint32_t repair_unwind(Thread *thread, uintptr_t sp, uintptr_t target);

/* The function at `sp` calls setjmp. Knowing the top frame makes a later jump exact even if that
 * function is not instrumented, or has moved its stack pointer. */
void repair_setjmp(Thread *thread, uintptr_t sp);

/* Like repair_unwind(), but also leaves inlined frames: what calls setjmp is never inlined. */
void repair_longjmp(Thread *thread, uintptr_t sp, uintptr_t target);

/* The thread is about to go from `sp` to a saved context, or a new one, whose stack pointer is
 * `target`. Unless it has `saved` where it is, that may be a jump up its own stack. */
void repair_switch(Thread *thread, uintptr_t sp, uintptr_t target, bool saved);

#endif
