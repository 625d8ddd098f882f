#include "locks/journal.h"

#include <string.h>

#include "base/lock.h"
#include "base/settings.h"
#include "record/pause.h"
#include "store/records.h"

/* Past the first number, a thread's further locks are summed by their sites alone; past the second,
 * by nothing. */
enum { MOST_SUMS_BY_LOCK = 1024, MOST_SUMS_BY_SITE = 4096 };

/* The part of a thread's FTRACE_RING_SIZE that its waits get besides. */
enum { RING_DIVISOR = 4 };

static Table sums; /* of all threads */

bool journals_begin(void) {
    return settings.mode != FT_MODE_SUMMARY || table_begin(&sums);
}

/* ---- Blocks ---- */

static FtLockWaitsHeader *header_of(const Block *block) {
    return block_payload(block);
}

/* The copy has a checksum, and wins over the block while that still has its sequence number. */
static bool append_copy(const Block *block) {
    static union {
        FtChunk chunk;
        char bytes[32 << 10];
    } copy;
    const FtChunk *chunk = block->chunk;
    size_t size = sizeof(FtLockWaitsHeader) + header_of(block)->used;
    if (file_is_full())
        return false;
    if (!file_is_mapped()) /* or the names of its sites would die with the process */
        records_flush();
    lock_acquire();
    memcpy(&copy.chunk + 1, block_payload(block), size);
    bool is_written = file_append(
        &copy.chunk, (ChunkIdentity){FT_CHUNK_LOCKS, chunk->thread, chunk->sequence}, size);
    lock_release();
    return is_written;
}

static Block *next_in_trace(Journal *journal) {
    Block *full = journal->block;
    if (!full)
        return block_acquire(BLOCK_SMALL);
    if (!append_copy(full))
        return NULL;
    Block *larger = full->size_class == BLOCK_SMALL ? block_acquire_extra(BLOCK_MEDIUM) : NULL;
    if (larger)
        block_release(full);
    return journal->oldest = larger ? larger : full;
}

static Block *next_in_chain(Journal *journal) {
    enum { FEWEST_BLOCKS = 3 };
    bool is_ring = settings.mode == FT_MODE_RING;
    bool may_grow =
        !is_ring || journal->block_count < FEWEST_BLOCKS ||
        journal->block_count * block_size(BLOCK_MEDIUM) <= settings.ring_size / RING_DIVISOR;
    Block *block = may_grow ? block_acquire(journal->block ? BLOCK_MEDIUM : BLOCK_SMALL) : NULL;
    journal->block_count += block != NULL;
    if (!block && is_ring && journal->oldest != journal->block) {
        block = journal->oldest;
        journal->oldest = block->next;
        block->next = NULL;
    }
    if (block && journal->block)
        journal->block->next = block;
    return block;
}

static bool turn(Locker *locker) {
    Journal *journal = &locker->journal;
    Block *block = settings.mode == FT_MODE_TRACE ? next_in_trace(journal) : next_in_chain(journal);
    if (!block)
        return false;
    block_withdraw(block);
    *header_of(block) = (FtLockWaitsHeader){.are_sums = settings.mode == FT_MODE_SUMMARY};
    block_publish(block, (ChunkIdentity){FT_CHUNK_LOCKS, locker->index, ++journal->sequence});
    journal->block = block;
    journal->oldest = journal->oldest ? journal->oldest : block;
    return true;
}

/* NULL if it is lost. */
static FtLockWait *append(Locker *locker, const FtLockWait *wait, const FtLockShare *shares) {
    uint32_t size = sizeof *wait + wait->share_count * sizeof *shares;
    for (bool may_turn = !file_is_full(), has_turned = false;; has_turned = true) {
        const Block *block = locker->journal.block;
        uint32_t used = block ? __atomic_load_n(&header_of(block)->used, __ATOMIC_RELAXED) : 0;
        if (block && sizeof(FtLockWaitsHeader) + used + size <= block->chunk->size) {
            FtLockWait *copy = (FtLockWait *)((char *)(header_of(block) + 1) + used);
            *copy = *wait;
            memcpy(copy + 1, shares, size - sizeof *wait);
            __atomic_store_n(&header_of(block)->used, used + size, __ATOMIC_RELEASE);
            return copy;
        }
        if (has_turned || (!may_turn && settings.mode != FT_MODE_RING))
            return NULL;
        uint64_t since = pause_begin();
        turn(locker);
        pause_end(locker->thread, since);
    }
}

/* ---- Sums ---- */

static TableKey key_of(const Locker *locker, const FtLockWait *sum, const FtLockShare *share) {
    uint64_t whose = (uint64_t)locker->index << 32 | sum->area << 8 | sum->kind << 2 |
                     sum->outcome << 1 | sum->share_count;
    return table_key(table_hash(sum->lock, whose), (uint64_t)sum->site << 32 | share->site);
}

/* The sum of waits like this one: of their parts like `share`, or with NULL of the rest. */
static FtLockWait *find_sum(Locker *locker, const FtLockWait *wait, const FtLockShare *share) {
    FtLockWait sum = {.lock = wait->lock,
                      .area = wait->area,
                      .site = wait->site,
                      .kind = wait->kind,
                      .outcome = wait->outcome,
                      .share_count = share != NULL};
    FtLockShare part = {.site = share ? share->site : 0};
    for (;;) {
        TableKey key = key_of(locker, &sum, &part);
        FtLockWait *found = (FtLockWait *)(uintptr_t)table_find(&sums, key);
        if (found || sums.is_exhausted)
            return found;
        uint32_t count = locker->journal.sum_count;
        if (sum.lock && count >= MOST_SUMS_BY_LOCK) {
            sum.lock = sum.area = 0;
        } else if ((sum.site || part.site) && count >= MOST_SUMS_BY_SITE) {
            sum.site = part.site = 0;
        } else {
            if ((found = append(locker, &sum, &part))) {
                locker->journal.sum_count++;
                pause_add_to_table(locker->thread, &sums, key, (uintptr_t)found);
            }
            return found;
        }
    }
}

static bool add_to_sums(Locker *locker, const FtLockWait *wait, const FtLockShare *shares) {
    FtLockWait *rest = find_sum(locker, wait, NULL);
    if (!rest)
        return false;
    uint64_t ticks = wait->ticks;
    for (const FtLockShare *share = shares; share < shares + wait->share_count; share++) {
        FtLockWait *sum = find_sum(locker, wait, share);
        if (sum) {
            ((FtLockShare *)(sum + 1))->ticks = sum->ticks += share->ticks;
            ticks -= share->ticks;
        }
    }
    rest->ticks += ticks;
    rest->count++;
    rest->longest = wait->ticks > rest->longest ? wait->ticks : rest->longest;
    return true;
}

/* ---- The journal ---- */

void journal_add(Locker *locker, const FtLockWait *wait, const FtLockShare *shares) {
    bool is_kept = false;
    if (!locker->journal.is_busy) {
        locker->journal.is_busy = true;
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        is_kept = settings.mode == FT_MODE_SUMMARY ? add_to_sums(locker, wait, shares)
                                                   : append(locker, wait, shares) != NULL;
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        locker->journal.is_busy = false;
    }
    locker->state->lost_waits += !is_kept && locker->state->lost_waits < UINT32_MAX;
}

void journal_abandon_adding(Locker *locker) {
    locker->journal.is_busy = false;
}

void journal_send(const Locker *locker) {
    for (Block *block = locker->journal.oldest; block; block = block->next)
        block_keep(block, false);
}

void journal_release(Locker *locker) {
    Journal *journal = &locker->journal;
    if (settings.mode == FT_MODE_TRACE && journal->block && !append_copy(journal->block))
        journal->oldest = NULL; /* its waits are safe where they are */
    while (journal->oldest) {
        Block *block = journal->oldest;
        journal->oldest = block->next;
        block_release(block);
    }
    *journal = (Journal){0};
}
