/* Jumps that a wrapper announces before they happen. Anywhere. */
#ifndef PRELOAD_JUMPS_H
#define PRELOAD_JUMPS_H

#include "stack/parked.h"

/* Control is about to go from `sp` back to the frame whose stack pointer is `target`. Closes the
 * real frames on the way; those inlined into the target stay. An exception keeps to one stack,
 * and a longjmp need not. Returns whether a frame that has hooks was closed. */
bool jumps_unwind(Thread *thread, uintptr_t sp, uintptr_t target, bool is_one_stack);

/* The function at `sp` calls setjmp or getcontext. Knowing the top frame makes a later jump exact
 * even if that function is not traced, or has moved its stack pointer. */
void jumps_set_point(Thread *thread, uintptr_t sp);

/* Like jumps_unwind(), but also leaves inlined frames: what calls setjmp is never inlined. */
void jumps_longjmp(Thread *thread, uintptr_t sp, uintptr_t target);

/* The thread is about to go to a saved context, or a new one. */
void jumps_switch(Thread *thread, Departure from, Departure to);

#endif
