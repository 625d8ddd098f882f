/* A wait for a lock, or for a condition variable. Plain data; strings are never NULL, and may hold
 * any bytes. */
#ifndef LOCKS_LOCK_WAIT_H
#define LOCKS_LOCK_WAIT_H

#include "calls/run_info.h"
#include "ftrace_lock_format.h"

typedef enum { LOCK_MUTEX, LOCK_READ_WRITE, LOCK_CONDITION } LockClass;

/* A variable; or all the locks on the heap or a stack that are mostly waited for at one place. */
typedef struct {
    const char *name; /* "table.buckets[3].lock", or "lock in Cache::find (cache.cc:31)" */
    LockClass class;
    bool is_variable;
    uint64_t instances; /* how many locks it stands for; in summary mode, at least */
} Lock;

/* Where a function of the program, inlined or not, takes a lock, waits or signals. */
typedef struct {
    const char *name;       /* as a Function's; equal names are one pointer */
    const char *short_name; /* without its parameters */
    const char *file;       /* "" without debug information */
    uint32_t line;
} LockSite;

typedef struct {
    const LockSite *site;
    const ThreadInfo *thread; /* of several the one that held it longest; NULL if unknown */
    int64_t ns;
} LockShare;

typedef struct {
    const Lock *lock;
    const ThreadInfo *thread;
    const LockSite *site;
    int64_t start_ns; /* since the start of the run */
    int64_t ns;
    bool gave_up;    /* it timed out, or was cancelled */
    bool unfinished; /* it was still going on when the recording ended */

    /* Whose release or signal ended it, or NULL; and when. */
    const ThreadInfo *waker;
    int64_t woken_ns;

    /* Summary mode has only sums, without `start_ns` or a waker. Otherwise these are 1 and `ns`. */
    uint64_t count;
    int64_t longest_ns;

    /* The holders in the order of their first release, or the signaller. For the rest of `ns` the
     * lock was free while the thread woke, or was held unseen. */
    uint32_t share_count;
    LockShare *shares;
} LockWait;

static inline const char *lock_class_name(LockClass class) {
    return class == LOCK_MUTEX ? "mutex" : class == LOCK_READ_WRITE ? "rwlock" : "condition";
}

/* The one who answers for most of it, or NULL. */
static inline const LockShare *lock_wait_main_share(const LockWait *wait) {
    const LockShare *best = NULL;
    for (uint32_t i = 0; i < wait->share_count; i++)
        if (!best || wait->shares[i].ns > best->ns)
            best = &wait->shares[i];
    return best;
}

#endif
