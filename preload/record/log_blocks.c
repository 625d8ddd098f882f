#include "record/log_blocks.h"

#include "base/settings.h"
#include "record/upcalls.h"
#include "store/pack.h"
#include "store/records.h"

/* A thread earns a larger block by filling this many, so that short ones leave a small file. */
enum { BLOCKS_PER_CLASS = 16, BLOCKS_PER_CALIBRATION = 32 };

/* Far more threads than there are processors gain nothing from large blocks. */
enum { MOST_BYTES_FOR_SPEED = 128 << 20 };

Block *log_blocks_next_in_trace(Log *log, uint32_t used) {
    Block *full = log->block;
    if (!full)
        return block_acquire(BLOCK_SMALL);
    if (!file_is_mapped()) /* or the names of these events would die with the process */
        records_flush();
    if (!pack_events(full, used)) {
        block_keep(full, true); /* its events are safe where they are */
        return NULL;
    }
    if (log->sequence % BLOCKS_PER_CALIBRATION == 0)
        upcalls.calibrate();
    bool earned = full->size_class < BLOCK_LARGE && log->sequence % BLOCKS_PER_CLASS == 0 &&
                  blocks_bytes() < MOST_BYTES_FOR_SPEED;
    Block *larger = earned ? block_acquire_extra(full->size_class + 1) : NULL;
    if (larger)
        block_release(full);
    return larger ? larger : full;
}

Block *log_blocks_next_in_ring(Log *log) {
    enum { FEWEST_BLOCKS = 4 };
    BlockClass largest =
        settings.ring_size >= FEWEST_BLOCKS * block_size(BLOCK_LARGE) ? BLOCK_LARGE : BLOCK_MEDIUM;
    BlockClass size_class = log->sequence < largest ? log->sequence : largest;
    Block *block = NULL;
    if (size_class < largest || log->ring_bytes + block_size(largest) <= settings.ring_size)
        block = log->block ? block_acquire_extra(size_class) : block_acquire(size_class);
    if (!block && log->block && log->oldest == log->block) /* it would be emptied whole */
        block = block_acquire(log->block->size_class);
    if (block && block->size_class == largest)
        log->ring_bytes += block_size(largest);
    while (!block && log->block) {
        Block *oldest = log->oldest;
        if (oldest == log->block)
            return oldest;
        log->oldest = oldest->next;
        if (oldest->size_class == log->block->size_class)
            block = oldest;
        else
            block_release(oldest);
    }
    if (block) {
        block->next = NULL;
        *(log->block ? &log->block->next : &log->oldest) = block;
    }
    return block;
}

void log_blocks_keep(const Log *log, bool quiet) {
    for (Block *block = log->oldest ? log->oldest : log->block; block; block = block->next)
        block_keep(block, quiet || block != log->block);
}

void log_blocks_release_ring(Log *log) {
    while (log->oldest) {
        Block *block = log->oldest;
        log->oldest = block->next;
        block_release(block);
    }
}
