/* The frames of suspended coroutines, kept by where their stacks lie. Any thread may take them up
 * again. Only inside a section, with the lock held. */
#ifndef PRELOAD_PARKED_H
#define PRELOAD_PARKED_H

#include "life/thread.h"

typedef struct {
    Frame *frames; /* outermost first */
    uint32_t count;
} Parked;

/* May be read anywhere, as a hint. */
extern volatile size_t parked_count;

/* Replaces whatever was parked on the same stretch of stack. */
void parked_add(const Frame *frames, uint32_t count);

/* The parked stacks nearest to `sp`: the last that begins at or below it, and the first above.
 * Either may be NULL. */
void parked_around(uintptr_t sp, Parked *nearest[2]);

/* Takes one of those out of the store; the caller frees it. */
Parked parked_take(Parked *parked);
void parked_free(Parked parked);

#endif
