/* One sample of the program counter, and how it is tied to the frames that are open. */
#ifndef PRELOAD_SAMPLE_H
#define PRELOAD_SAMPLE_H

#include "sampling/trail.h"

typedef struct {
    Moment moment;   /* its `pc` is 0 in the shim */
    uint64_t ticks;  /* when */
    uint64_t weight; /* in ticks; for a tree */
} Sample;

bool sample_is_in_shim(uintptr_t pc);

/* Puts it in the log or the tree, with the call sites of the stack, if FTRACE_SAMPLE asks for that.
 * Only inside a section. */
void sample_record(Thread *thread, const Sample *sample);

#endif
