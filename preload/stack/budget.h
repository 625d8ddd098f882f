/* FTRACE_OVERHEAD: stops tracing the functions that are called most, until the rest fit.
 *
 * Running earns savings, and calls spend them. When they are gone, the functions with the most
 * calls since the spending began are dropped: a function that is called often cannot take long.
 * Anywhere, unless a function says otherwise. */
#ifndef PRELOAD_BUDGET_H
#define PRELOAD_BUDGET_H

#include "record/ids.h"

/* Functions with higher ids are counted with another, and never dropped. */
enum { BUDGET_FUNCTIONS = 1 << 18, BUDGET_NO_FUNCTION = BUDGET_FUNCTIONS };

/* By function id; NULL without a budget. Threads may lose each other's counts. */
extern uint32_t *budget_calls __attribute__((visibility("hidden")));

/* Counts a call, which was left out if the id is 0. Returns whether budget_review() is due. */
ALWAYS_INLINE bool budget_count(Thread *thread, uint32_t function_id) {
    if (!budget_calls || !function_id)
        return false;
    budget_calls[function_id % BUDGET_FUNCTIONS]++;
    return --thread->review_countdown < 0;
}

void budget_review(Thread *thread);

/* For a new process. Only inside a section, with the lock held. */
void budget_begin(void);

/* What a child's parent had dropped stays dropped, and the child's records must say so. */
void budget_inherit(Thread *thread);

/* What recording a call costs, in ticks times FT_COST_SCALE. */
void budget_set_cost(uint32_t cost);

/* Whether a call that has come to the recorder is to be left out. */
bool budget_refuses(Thread *thread, const Frame *frame, Facts facts);

/* The id of the function at that address if it has been dropped, or 0. */
uint32_t budget_dropped_id(uintptr_t function);

#endif
