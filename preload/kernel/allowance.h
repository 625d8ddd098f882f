/* Sampling draws on limits that it shares with the program: mappings, timers, locked memory and
 * address space. It keeps to a small part of each. Only inside a section. */
#ifndef PRELOAD_ALLOWANCE_H
#define PRELOAD_ALLOWANCE_H

#include "base/system.h"

typedef enum {
    ALLOWANCE_RINGS,
    ALLOWANCE_FAULT_RINGS,
    ALLOWANCE_TIMERS,
    ALLOWANCE_SIGNAL_STACKS,
    ALLOWANCE_COUNT
} Allowance;

/* Whether there may be one more, which maps `bytes`. If so, it counts until it is given back. */
bool allowance_take(Allowance kind, size_t bytes);
void allowance_give_back(Allowance kind);

/* In a forked child, which inherits neither rings nor timers. */
void allowance_begin_child(void);

#endif
