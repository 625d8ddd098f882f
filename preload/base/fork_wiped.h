/* The state that a child must not inherit. The kernel zeroes it, however the child was made. */
#ifndef PRELOAD_FORK_WIPED_H
#define PRELOAD_FORK_WIPED_H

#include "base/variant.h"

typedef enum {
    STAGE_NEW = 0, /* before the first recorded call, and so also in a new child */
    STAGE_RECORDING,
    STAGE_OFF, /* there is no trace to write to */
} Stage;

typedef struct {
    _Alignas(LARGEST_PAGE) volatile Variant variant;
    volatile uint32_t has_values; /* the exit thunk reads these two as one word */
    volatile Stage stage;

    _Alignas(128) uint32_t lock; /* a futex: 0 free, 1 held, 2 held and awaited */
} ForkWiped;

extern ForkWiped fork_wiped __attribute__((visibility("hidden")));

/* Asks the kernel to do the wiping. */
void fork_wiped_prepare(void);

/* Does it by hand, in a child of an emulator that has not. */
void fork_wiped_clear(void);

#endif
