/* Several machine stacks on one shadow stack.
 *
 * A coroutine that runs is a *level*: a FRAME_SWITCH with the coroutine's frames above it, on top
 * of the frames that resumed it. Going back to a lower level parks those above. Coroutines that
 * hand over to each other and do not come back are *symmetric*, and take each other's place.
 * Anywhere. */
#ifndef PRELOAD_COROUTINES_H
#define PRELOAD_COROUTINES_H

#include "stack/parked.h"

/* Frames further apart than this may be on different stacks. */
enum { COROUTINES_NEAR = 4096 };

/* The depth of the innermost FRAME_SWITCH, or 0. */
static inline uint32_t coroutines_floor(const Thread *thread) {
    uint32_t count = thread->repair.level_count;
    return count ? thread->repair.levels[count - 1].depth : 0;
}

/* Closes the frames above `depth`, and parks those that may be on another stack. Returns how many
 * of the others there were. */
uint32_t coroutines_leave_to(Thread *thread, uint32_t depth, Departure from);

/* Parks the frames above `depth`, which is not below the floor, although they may be dead. */
void coroutines_park_above(Thread *thread, uint32_t depth);

/* If one of the lower levels was left at `target`, goes back to it. */
bool coroutines_return(Thread *thread, Departure from, uintptr_t target);

/* Opens a level for a stack that has no frames yet, and whose stack pointer is `target`. */
void coroutines_start(Thread *thread, Departure from, uintptr_t target);

/* How many of a parked stack's frames are open where the thread has arrived; 0 if it is not there.
 * Of two that fit, the later is taken. Runs with the lock held. */
typedef uint32_t (*Fit)(Thread *thread, const Parked *parked, void *arrival);

/* Opens a level for the parked stack near `sp` that fits, if there is one. */
bool coroutines_resume(Thread *thread, Departure from, uintptr_t sp, Fit fit, void *arrival);

#endif
