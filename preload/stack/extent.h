/* Where real frames lie on the machine's stack, by the program's unwind tables. Anywhere. */
#ifndef PRELOAD_EXTENT_H
#define PRELOAD_EXTENT_H

#include "names/eh_frame.h"
#include "record/thread.h"

/* How far a hook's own arguments put its `sp` below the rest of the function's. */
#ifdef __i386__
enum { HOOK_ARGUMENTS = 16 };
#else
enum { HOOK_ARGUMENTS = 0 };
#endif

/* One real frame, on the way from a new call up to its thread's start. */
typedef struct {
    uintptr_t pc;             /* where it continues */
    uintptr_t sp;             /* its lowest address */
    uintptr_t base;           /* the end of it, which is its caller's `sp`; or 0 if unknown */
    uintptr_t return_address; /* or 0 if unknown */
    uintptr_t caller_fp;      /* or 0 if unknown */
} Extent;

/* For a new process. Only inside a section, with the lock held. */
bool extent_begin(void);

/* A module has been unloaded. With the lock held. */
void extent_forget_rules(void);

/* What the tables say of the frame that a call returns to. */
EhRule extent_rule(Thread *thread, uintptr_t return_address);

/* Of the frame that a call returns to at `pc`. An `fp` of 0 is unknown. */
Extent extent_at(Thread *thread, uintptr_t pc, uintptr_t sp, uintptr_t fp);

/* Of a call that is beginning or ending, whose frame pointer is `fp`. Its base is never unknown. */
Extent extent_of_call(Thread *thread, const Frame *frame, uintptr_t fp);

/* Moves to the caller. False if too little is known of this frame for that. */
bool extent_go_up(Thread *thread, Extent *extent);

/* Whether an open frame is that real frame, or is inlined in it. */
bool extent_holds(Thread *thread, const Extent *extent, const Frame *frame);

/* Whether a hook is so early in its own function that it cannot be that of an inlined copy. */
static inline bool extent_is_entry_hook(const Frame *frame) {
    enum { LONGEST_PROLOGUE = 64 };
    return frame->site - frame->function < LONGEST_PROLOGUE;
}

#endif
