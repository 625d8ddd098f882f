/* The locks of a run by the time waited for them. Plain data, for views and exports:
 *
 *     g_autoptr(LockRanking) ranking = lock_ranking_new(profiler_locks(report->profiler),
 *                                                       report->profile->threads, 0, 0);
 *
 * It borrows from the Locks. Every list has the costliest first. */
#ifndef LOCKS_RANKING_H
#define LOCKS_RANKING_H

#include "locks/locks.h"

/* A function that waited, held or signalled. */
typedef struct {
    const LockSite *site; /* its costliest one */
    int64_t wait_ns;
    uint64_t waits;           /* only of a waiter */
    const ThreadInfo *thread; /* of the longest single part, or NULL */
    int64_t longest_ns;
} LockParty;

typedef struct {
    const Lock *lock;
    uint64_t waits;
    uint64_t gave_up, unfinished; /* among them */
    int64_t wait_ns;
    int64_t longest_ns;
    int64_t unowned_ns; /* the part of `wait_ns` that none of `holders` answers for */
    GArray *waiters;    /* LockParty */
    GArray *holders;    /* LockParty; of a condition, the signallers */
} RankedLock;

/* A wait that was going on at the end. Its shares are of those who held the lock then. */
typedef struct {
    LockWait wait;
    bool is_deadlocked; /* the holders wait, in the end, for this thread */
} OpenWait;

typedef struct {
    GPtrArray *locks;      /* RankedLock: mutexes and read-write locks */
    GPtrArray *conditions; /* RankedLock */
    GArray *open_waits;    /* OpenWait; deadlocks first, and conditions last */
} LockRanking;

/* Of the waits of `threads`, which are ThreadInfos, between two times: see locks_visit(). */
LockRanking *lock_ranking_new(Locks *locks, const GPtrArray *threads, int64_t from_ns,
                              int64_t to_ns);
void lock_ranking_free(LockRanking *ranking);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LockRanking, lock_ranking_free)

#endif
