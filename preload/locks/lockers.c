#include "locks/lockers.h"

#include <string.h>

#include "base/arena.h"
#include "base/lock.h"
#include "base/memory.h"
#include "locks/journal.h"
#include "locks/sites.h"
#include "locks/waiters.h"
#include "locks/waits.h"
#include "record/pause.h"
#include "store/records.h"

Waiters *waiters;
static uint32_t generation; /* of the process that `waiters` is of */

static bool begin_process(uint32_t new_generation) {
    if (generation == new_generation)
        return true;
    if (waiters)
        memset(waiters, 0, offsetof(Waiters, rows) + waiters->row_count * sizeof(WaiterRow));
    else if (!(waiters = memory_map_zeros(sizeof *waiters)))
        return false;
    if (!sites_begin() || !journals_begin())
        return false;
    waits_begin();
    generation = new_generation;
    return true;
}

/* `locker` is NULL, or one that the parent process has left. */
static Locker *new_locker(Locker *locker) {
    if (waiters->row_count == MOST_WAITER_ROWS ||
        (!locker && !(locker = arena_allocate(sizeof *locker))))
        return NULL;
    Block *block = block_acquire(BLOCK_SMALL);
    if (!block)
        return NULL;
    *locker = (Locker){.state = block_payload(block),
                       .row = &waiters->rows[waiters->row_count],
                       .generation = generation,
                       .state_block = block};
    memset(locker->state, 0, sizeof *locker->state);
    locker->row->locker = locker;
    return locker;
}

/* A new thread has taken the place of a dead one. In summary mode it carries on with the sums. */
static void inherit(Locker *locker, const Thread *thread) {
    waiters_set(&locker->row->lock, 0);
    waiters_set(&locker->row->condition, 0);
    block_withdraw(locker->state_block);
    if (locker->index != thread->index)
        journal_release(locker);
    locker->state->hold_count = 0;
    locker->state->wait.lock = 0;
    locker->candidates.lock = 0;
    locker->journal.is_busy = false;
}

static Locker *take_locker(Thread *thread) {
    if (!begin_process(thread->generation))
        return NULL;
    Locker *locker = thread->last_locker;
    bool is_new = !locker || locker->generation != generation;
    if (!is_new)
        inherit(locker, thread);
    else if (!(locker = new_locker(locker)))
        return NULL;
    locker->thread = thread;
    locker->index = thread->index;
    block_publish(locker->state_block, (ChunkIdentity){FT_CHUNK_LOCKS, thread->index, 0});
    __atomic_store_n(&waiters->row_count, waiters->row_count + is_new, __ATOMIC_RELEASE);
    return thread->last_locker = locker;
}

Locker *lockers_set_up(Thread *thread) {
    if (thread->locker || thread->has_no_locker)
        return thread->locker;
    uint64_t since = pause_begin();
    lock_acquire();
    if (!thread->locker && !(thread->locker = take_locker(thread))) {
        thread->has_no_locker = true;
        RECORD_NOTE_ONCE("there was no room to record the locks of some threads");
    }
    lock_release();
    pause_end(thread, since);
    return thread->locker;
}

void lockers_send(const Thread *thread) {
    const Locker *locker = thread->last_locker;
    if (!locker || locker->generation != thread->generation || file_is_mapped())
        return;
    block_keep(locker->state_block, false);
    journal_send(locker);
}
