/* The way in for patched functions whose values are recorded. It is entry/patched.h's, with thunks
 * that also hand over the registers. The quick halves are in x86_64/valued_paths.c. */
#ifndef PRELOAD_VALUED_H
#define PRELOAD_VALUED_H

#include "base/fork_wiped.h"
#include "entry/patched.h"
#include "values/targets.h"

/* What the thunks have on the stack. On the way out there are only the registers. */
typedef struct {
    Registers registers;
    uint64_t kept[2];
    PatchedEntry entry;
} ValuedEntry;

void valued_enter_thunk(void);
void valued_loop_thunk(void);

/* What the quick halves leave to do. Their first argument is a ValuedEntry in truth. */
PatchedWork valued_enter;        /* the argument says whether it may be a loop */
PatchedWork valued_finish_enter; /* the argument is the verdict, or 0 if only values are left */
PatchedWork valued_exit;

/* Or NULL, as always in summary mode. */
ALWAYS_INLINE const Signature *valued_signature(const Frame *frame) {
    return fork_wiped.has_values ? targets_signature(frame) : NULL;
}

#endif
