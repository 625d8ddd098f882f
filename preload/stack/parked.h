/* The frames of suspended coroutines, kept by where their stacks lie. Any thread may take them up
 * again. Only inside a section, with the lock held. */
#ifndef PRELOAD_PARKED_H
#define PRELOAD_PARKED_H

#include "record/thread.h"

/* How a stack was left. All zeros if that was not announced. */
typedef struct {
    uintptr_t sp;
    const void *context; /* what it was saved in, or NULL */
} Departure;

typedef struct Parked {
    Frame *frames; /* outermost first */
    uint32_t count;
    bool is_symmetric; /* see Level */
    Departure departure;

    /* A thread that switches to a coroutine keeps its own frames open below it. It only lends them,
     * in case another thread carries on with them. */
    const Thread *lender;

    /* Private. */
    uint64_t low, ticket;
    struct Parked *sides[2];
} Parked;

/* May be read anywhere, as a hint. */
extern volatile size_t parked_count;

/* For a new process, which keeps its parent's unless those were being changed. */
void parked_begin(void);

/* Copies the frames unless they are lent, and replaces whatever was parked on the same stretch of
 * stack. Returns a ticket, or 0 if there is no memory. */
uint64_t parked_add(const Parked *parked);

/* The stacks nearest to `sp`: the last that begins at or below it, and the first above. Either may
 * be NULL. */
void parked_around(uintptr_t sp, Parked *nearest[2]);

/* What was lent from a stack that was left at `sp`, or NULL if it has been taken. */
Parked *parked_find_loan(uintptr_t sp, uint64_t ticket);

/* Takes one out of the store. It stays valid until it is freed. */
void parked_take(Parked *parked);
void parked_free(Parked *parked);

#endif
