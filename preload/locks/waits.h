/* Holds and waits. A thread notes what it holds, which takes no clock while nobody waits. Whoever
 * releases a lock adds the time that they held it to the wait of each thread that wants it. All of
 * this anywhere, unless a function says otherwise. */
#ifndef PRELOAD_WAITS_H
#define PRELOAD_WAITS_H

#include "base/clock.h"
#include "locks/sites.h"
#include "locks/waiters.h"

/* For a new process. Only inside a section. */
void waits_begin(void);

/* ---- Holding ---- */

void waits_forget_hold(FtLockState *state, uint32_t index);

ALWAYS_INLINE void waits_note_hold(Locker *locker, uintptr_t lock, FtLockKind kind, uint32_t site) {
    FtLockState *state = locker->state;
    uint32_t count = state->hold_count;
    if (UNLIKELY(count >= FT_MOST_HOLDS)) { /* another thread may have released the oldest */
        waits_forget_hold(state, 0);
        count = FT_MOST_HOLDS - 1;
    }
    uint64_t since = UNLIKELY(waiters_may_want(lock)) ? clock_ticks() : 0;
    state->holds[count] = (FtLockHold){lock, since, site, kind};
    state->hold_count = count + 1;
}

/* False if waits_release() is needed instead. */
ALWAYS_INLINE bool waits_try_release(Locker *locker, uintptr_t lock) {
    FtLockState *state = locker->state;
    uint32_t last = state->hold_count - 1;
    if (UNLIKELY(last >= FT_MOST_HOLDS || state->holds[last].lock != lock ||
                 locker->candidates.lock == lock || waiters_may_want(lock)))
        return false;
    state->hold_count = last;
    return true;
}

typedef enum {
    RELEASE_WHOLE,
    RELEASE_TO_WAIT, /* for a condition */
    RELEASE_NOTHING, /* the lock stays held: it is recursive, or not the caller's */
} Release;

/* Before the lock is released. */
void waits_release(Locker *locker, uintptr_t lock, Release release, const Caller *caller);

/* Before a condition is signalled. */
void waits_signal(Locker *locker, uintptr_t condition, bool wakes_all, const Caller *caller);

/* ---- Waiting ---- */

typedef struct {
    uintptr_t lock;
    FtLockKind kind;
    uint32_t site;
    bool ignores_readers; /* they cannot be what it waits for */
    uintptr_t mutex;      /* of a condition */
} Wanted;

/* Returns the wait's `start`, by which the caller can tell later whether it is still on. */
uint64_t waits_start(Locker *locker, const Wanted *wanted, uintptr_t sp);

typedef enum {
    ENDING_TAKEN,
    ENDING_TAKEN_FROM_DEAD,
    ENDING_PERHAPS_AT_ONCE, /* taken, and no wait unless a holder has said so */
    ENDING_GAVE_UP,
    ENDING_VOID, /* the call was refused */
} Ending;

/* Does nothing if the thread is not waiting. */
void waits_finish(Locker *locker, Ending ending);

/* Before a longjmp from `sp` to `target`, by which a signal handler may leave a wait for good. */
void waits_before_jump(Locker *locker, uintptr_t sp, uintptr_t target);

#endif
