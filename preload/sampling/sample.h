/* One sample of the program counter, and how it is tied to the frames that are open. */
#ifndef PRELOAD_SAMPLE_H
#define PRELOAD_SAMPLE_H

#include "record/thread.h"

typedef struct {
    uintptr_t pc;          /* 0 in the shim */
    uintptr_t last_return; /* where the innermost frame's current call returns to, or 0 */
    uint64_t ticks;        /* when */
    uint64_t weight;       /* in ticks; for a tree */
} Sample;

bool sample_is_in_shim(uintptr_t pc);

/* On x86, a call from the innermost frame leaves its return address just below that frame. Returns
 * that place if the thread was in such a call, or 0. */
uintptr_t sample_return_slot(const Thread *thread, uintptr_t sp);

/* Puts it in the log or the tree, with the call sites of the stack, if FTRACE_SAMPLE asks for that.
 * Only inside a section. */
void sample_record(Thread *thread, const Sample *sample);

#endif
