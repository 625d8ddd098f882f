/* The way in for functions that the patcher has led here. patch/interface.h is the contract.
 *
 * The thunks (x86_64/thunks.S) decide where control goes from the return address alone. They run
 * the recorder's fast path (x86_64/fast_paths.c), which keeps every register; for the slow path, in
 * this module, they first save all the registers that it might change. */
#ifndef PRELOAD_PATCHED_H
#define PRELOAD_PATCHED_H

#include "record/thread.h"

/* Tail calls share one return, so a loop of them would fill the shadow stack. From this many in a
 * row on, each takes the place of the last. */
enum { MOST_TAIL_CALLS = 15 };

/* What the enter thunk has on the stack. */
typedef struct {
    uintptr_t target; /* where it will go: the stub, or patched_unwrapped */
    uintptr_t function, moved, saved[2];
    uintptr_t return_address; /* the program's own word */
} PatchedEntry;

void patched_enter_thunk(void);
void patched_loop_thunk(void); /* for a function that may come back to its entry in a loop */
void patched_exit_thunk(void);
void patched_unwrapped(void);

/* Once the patcher is loaded. Only inside a section, with the lock held. */
void patched_begin(void);

/* 0 if the return cannot be wrapped. */
uintptr_t patched_stub_for(Thread *thread, uintptr_t function, uintptr_t return_address);

/* What a fast path leaves to do. `fp` is the program's frame pointer. */
typedef void PatchedWork(PatchedEntry *entry, uintptr_t argument, uintptr_t fp);
PatchedWork patched_enter, patched_enter_loop;
PatchedWork patched_finish_enter;              /* the argument is the verdict */
PatchedWork patched_exit, patched_finish_exit; /* the argument is the return slot; no entry */

/* For the fast paths to read. */
typedef struct {
    const uint32_t *index;
    const uintptr_t *returns;
    uintptr_t stub_bias; /* a stub is here, plus twice the address of its return */
    uintptr_t stubs;
    bool has_folded_tail_calls; /* and the trace says so */
} PatchedState;

extern PatchedState patched_state __attribute__((visibility("hidden")));

/* Belongs to the processor's folder. */
void patched_prepare_thunks(void);

static inline Call patched_call(const PatchedEntry *entry, uintptr_t return_address) {
    return (Call){entry->function, entry->return_address, return_address,
                  (uintptr_t)&entry->return_address};
}

#endif
