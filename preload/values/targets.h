/* The functions whose values are recorded, by address. Only inside a section and with the lock
 * held, unless a function says otherwise. */
#ifndef PRELOAD_TARGETS_H
#define PRELOAD_TARGETS_H

#include "record/thread.h"
#include "values/signature.h"

typedef enum {
    TARGET_PLAIN,
    TARGET_CLONE,    /* a compiler's, which may not have the values of its original */
    TARGET_IMPORTED, /* it is not patched: only library calls of it are recorded */
} TargetKind;

typedef struct Target {
    uintptr_t function;
    const Signature *signature; /* NULL once its module has gone */
    TargetKind kind;
    bool has_hooks; /* which report each of its calls a second time */
    bool is_patched;
    uint32_t described_id;
    struct Target *next;
} Target;

extern Table targets_by_function __attribute__((visibility("hidden")));

/* NULL if there is none. Anywhere. */
ALWAYS_INLINE Target *targets_find(uintptr_t function) {
    if (!targets_by_function.rows)
        return NULL;
    Target *target = (Target *)(uintptr_t)table_find(&targets_by_function, table_key(function, 0));
    return target && target->signature ? target : NULL;
}

/* What the calls with a function id record, for the lower ids. */
enum { TARGETS_QUICK_IDS = 1 << 14 };
extern const Signature *targets_signatures[TARGETS_QUICK_IDS] __attribute__((visibility("hidden")));

/* The signature whose values a frame is to get, or NULL. Only where the sink is a log. Anywhere. */
ALWAYS_INLINE const Signature *targets_signature(const Frame *frame) {
    if (LIKELY(frame->verdict.log.function_id < TARGETS_QUICK_IDS))
        return targets_signatures[frame->verdict.log.function_id];
    const Target *target = targets_find(frame->function);
    return target && target->kind != TARGET_CLONE ? target->signature : NULL;
}

/* A function keeps the first signature that it is given. */
void targets_add(uintptr_t function, const Signature *signature, TargetKind kind);

/* All that there have been, as a list. */
Target *targets_first(void);

void targets_forget(uintptr_t begin, uintptr_t end);

/* For a new process. */
void targets_begin(void);

/* For a frame that is about to go on top with that id. Names its values in the trace, if it has
 * any. Returns whether it is only a hook's report of the call that is on top already. Anywhere. */
bool targets_meet(Thread *thread, const Frame *frame, uint32_t id);

#endif
