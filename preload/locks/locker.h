/* What FTRACE_LOCKS keeps for each thread. Nothing is kept for a lock, so there may be any number.
 *
 * Other threads read a locker, and add to its wait, without a lock of the shim's: one that a signal
 * had stopped in there could hold up the program for good. So a race costs some accuracy, but every
 * index is checked, and no memory is given back. */
#ifndef PRELOAD_LOCKER_H
#define PRELOAD_LOCKER_H

#include "ftrace_lock_format.h"
#include "record/thread.h"

/* locks/journal.h */
typedef struct {
    Block *block;
    Block *oldest; /* of a ring or of sums: the blocks in use, linked up to `block` */
    uint32_t sequence;
    uint32_t block_count;
    uint32_t sum_count;
    volatile bool is_busy; /* a signal handler must keep out */
} Journal;

/* locks/sites.h: the frames of the latest call whose holder is still to be found among them. */
typedef struct {
    uintptr_t lock; /* 0 if there is none */
    uint32_t site, count;
    bool is_of_condition;
    struct {
        struct Site *site;
        uintptr_t slot, return_address; /* of that site's function */
    } frames[FT_MOST_SITE_FRAMES];
} Candidates;

typedef struct Locker {
    FtLockState *state; /* in the trace, so that a deadlock can be read there */
    Thread *thread;
    uint32_t index; /* that thread's, when it last took a lock */
    Candidates candidates;

    /* locks/waits.h */
    struct WaiterRow *row;
    _Alignas(8) uint64_t counted_from; /* holds count toward the wait from here on */
    uint64_t counted_to;
    bool ignores_readers;
    uintptr_t waiting_sp; /* of the function that made the latest wait */

    uint32_t generation;
    Block *state_block;
    Journal journal;
} Locker;

#endif
