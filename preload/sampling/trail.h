/* What lies between a sample and the innermost frame that is recorded. Only inside a section. */
#ifndef PRELOAD_TRAIL_H
#define PRELOAD_TRAIL_H

#include "record/thread.h"

/* The thread as the sample found it. */
typedef struct Moment {
    uintptr_t pc, sp, fp;
    uintptr_t (*read)(const struct Moment *moment, uintptr_t address); /* its stack; 0 if unknown */
    const void *source;
} Moment;

enum { TRAIL_LENGTH = 24 };

typedef struct {
    uint32_t dropped[TRAIL_LENGTH]; /* ids of functions that the budget dropped, innermost first */
    size_t dropped_count;
    uintptr_t returns[TRAIL_LENGTH]; /* into those, and into the top frame */
    size_t return_count;
} Trail;

void trail_follow(Thread *thread, const Moment *moment, Trail *trail);

#endif
