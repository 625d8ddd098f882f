#include "record/log.h"

#include <errno.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/settings.h"
#include "record/frames.h"
#include "record/log_blocks.h"
#include "record/pause.h"
#include "record/thread_record.h"
#include "record/upcalls.h"
#include "store/pack.h"

/* A block ends with this, which no cursor takes for empty: a full block needs no check of
 * its own. */
#define END_SLOT UINT64_MAX

enum { STRETCH_SLOTS = 4 };

volatile uint64_t log_min_ticks;

static uint32_t capacity(const Block *block) {
    return (uint32_t)((block_size(block->size_class) - sizeof(FtChunk) - sizeof(FtEventsHeader)) /
                          sizeof(FtSlot) -
                      1);
}

static uint64_t *slots_of(const Block *block) {
    return (uint64_t *)((FtEventsHeader *)block_payload(block) + 1);
}

/* The cursor with the same depth at a slot of the current lap. */
static Cursor cursor_at(const Thread *thread, Cursor cursor, uint32_t index) {
    return cursor >> 32 << 32 | (thread->log.first_cursor + index);
}

static uint32_t slots_used(const Thread *thread) {
    return cursor_index(cursor_read(thread));
}

static void begin_lap(Thread *thread, uint64_t *slots) {
    uint32_t previous = thread->log.first_cursor;
    thread->log.first_cursor =
        ft_code(FT_EMPTY, (previous ? previous : thread->index * CURSOR_LAP) + CURSOR_LAP);
    thread->slots = slots;
}

void log_init(Thread *thread) {
    static uint64_t no_slots[FT_MAX_SLOTS / 2]; /* zeros, which are not empty either */
    thread->log.block = NULL;
    thread->log.context_count = 0;
    begin_lap(thread, no_slots);
    cursor_store(thread, cursor_at(thread, cursor_read(thread), 0));
}

static uint32_t room(const Thread *thread) {
    return thread->log.block ? capacity(thread->log.block) - slots_used(thread) : 0;
}

static bool is_unused(uint64_t slot) {
    return ft_code_kind((uint32_t)slot) == FT_EMPTY;
}

/* The handlers whose events it skips have returned, so those events leave the depth as it is. */
static void find_lap(Thread *thread) {
    section_begin();
    uint32_t index = 0;
    while (!is_unused(thread->slots[index]))
        index++;
    Cursor cursor = cursor_read(thread);
    if (cursor != cursor_at(thread, cursor, cursor_index(cursor)))
        cursor_store(thread, cursor_at(thread, cursor, index));
    section_end();
}

void log_settle(Thread *thread) {
    while (thread->log.block) {
        Cursor cursor = cursor_read(thread);
        uint64_t event = *cursor_slot(thread, cursor);
        if (cursor != cursor_at(thread, cursor, cursor_index(cursor))) {
            find_lap(thread);
        } else if (is_unused(event)) {
            return;
        } else {
            if (log_min_ticks) /* see log_retract() */
                swap_if(cursor_slot(thread, cursor), event, event ^ slot_of(0, 1));
            swap_if(&thread->cursor, cursor, cursor + cursor_change((uint32_t)event));
        }
    }
}

uint64_t *log_last_slot(const Thread *thread) {
    Cursor cursor = cursor_read(thread);
    return cursor_index(cursor) > thread->log.context_count ? cursor_slot(thread, cursor) - 1
                                                            : NULL;
}

static uint64_t last_time(const Thread *thread) {
    uint32_t used = slots_used(thread);
    if (!thread->log.block)
        return 0;
    if (used <= thread->log.context_count)
        return ((const FtEventsHeader *)block_payload(thread->log.block))->start_ticks;
    return (uint64_t)thread->epoch << 32 | thread->slots[used - 1] >> 32;
}

/* Copies the ids of the innermost logged frames to the block's first slots. */
static void write_context(const Thread *thread, FtEventsHeader *header, uint64_t *slots,
                          uint32_t most) {
    const Frame *bottom = (const Frame *)thread->frames, *top = frames_top(thread), *frame = top;
    for (; frame > bottom && header->context_count < most; frame--)
        header->context_count += frame->verdict.log.function_id != 0;
    header->context_cut = frame > bottom;
    while (frame++ < top)
        if (frame->verdict.log.function_id)
            *slots++ = slot_of(frame->verdict.log.function_id, header->start_ticks);
}

/* May write one slot more. */
static void fill_with_empty(uint64_t *slots, uint32_t count, uint64_t first) {
    typedef uint64_t Pair __attribute__((vector_size(16), aligned(8)));
    Pair empty = {first, first + 1};
#pragma GCC unroll 4
    for (uint32_t i = 0; i < count; i += 2, empty += 2)
        *(Pair *)(slots + i) = empty;
}

static void open_block(Thread *thread, Block *block, uint64_t start_ticks) {
    Log *log = &thread->log;
    block_withdraw(block);
    uint64_t *slots = slots_of(block);
    begin_lap(thread, slots);
    uint32_t count = capacity(block);
    fill_with_empty(slots, count, log->first_cursor);
    slots[count] = END_SLOT;

    FtEventsHeader *header = block_payload(block);
    *header = (FtEventsHeader){.sync = clock_sync(), .start_ticks = start_ticks};
    write_context(thread, header, slots, count / 4);
    log->block = block;
    log->context_count = header->context_count;

    thread->epoch = (uint32_t)(start_ticks >> 32);
    cursor_store(thread, cursor_at(thread, cursor_read(thread), header->context_count));
    if (!log->losing)
        block_publish(block, (ChunkIdentity){FT_CHUNK_EVENTS, thread->index, log->sequence++});
}

void log_use_scratch(Thread *thread, Block *block) {
    thread->log.losing = true;
    open_block(thread, block, clock_ticks());
}

/* The enters and exits in the live block. */
static uint64_t count_events(const Thread *thread) {
    uint64_t events = 0;
    for (uint32_t i = thread->log.context_count, used = slots_used(thread); i < used; i++)
        events += cursor_change((uint32_t)thread->slots[i]) != CURSOR_SLOT;
    return events;
}

static void rotate(Thread *thread) {
    Log *log = &thread->log;
    uint64_t start_ticks = log->block ? last_time(thread) : clock_ticks();
    bool ring = settings.mode == FT_MODE_RING;
    if (ring)
        lock_acquire(); /* against a snapshot */
    Block *block = log->block;
    if (log->losing) {
        file_count_lost(count_events(thread));
    } else {
        block =
            ring ? log_blocks_next_in_ring(log) : log_blocks_next_in_trace(log, slots_used(thread));
        log->losing = !block;
    }
    if (!block)
        file_report_loss(ENOMEM); /* unless the file has already given a better reason */
    if (block || (block = block_acquire_scratch(log->block ? log->block->size_class : BLOCK_SMALL)))
        open_block(thread, block, start_ticks);
    else
        log_init(thread);
    if (ring)
        lock_release();
}

static void put(Thread *thread, uint32_t code, uint64_t ticks) {
    __atomic_store_n(&thread->slots[slots_used(thread)], slot_of(code, ticks), __ATOMIC_RELAXED);
    cursor_store(thread, cursor_read(thread) + cursor_change(code));
}

static bool make_room(Thread *thread, uint32_t slots) {
    log_settle(thread);
    if (room(thread) < slots) {
        rotate(thread);
        thread_check_name(thread);
    }
    return thread->log.block != NULL;
}

/* Needs room for two slots. */
static void put_in_order(Thread *thread, uint32_t code, uint64_t ticks) {
    uint64_t last = last_time(thread);
    ticks = ticks > last ? ticks : last;
    if (ticks >> 32 != thread->epoch) {
        thread->epoch = (uint32_t)(ticks >> 32);
        put(thread, ft_code(FT_EPOCH, thread->epoch), ticks);
        /* So that a killed run's times can be converted, however slowly it fills its blocks. */
        ((FtEventsHeader *)block_payload(thread->log.block))->sync = clock_sync();
        thread_check_name(thread);
    }
    put(thread, code, ticks);
}

void log_add_at(Thread *thread, uint32_t code, uint64_t ticks) {
    if (make_room(thread, 2))
        put_in_order(thread, code, ticks);
}

void log_add_stretch(Thread *thread, FtState state, uint64_t from, uint64_t to) {
    /* A short pause would only keep the calls around it from being left out. */
    if (log_min_ticks && (to ? to : clock_ticks()) - from < log_min_ticks)
        return;
    if (!make_room(thread, STRETCH_SLOTS))
        return;
    put_in_order(thread, ft_code(FT_STATE, state), from);
    put_in_order(thread, ft_code(FT_STATE, FT_STATE_RUNNING), to ? to : clock_ticks());
}

static bool add_in_section(Thread *thread, uint32_t code, const Frame *frame) {
    uint64_t since = pause_begin();
    upcalls.collect_samples(thread, false);
    bool is_stale = frame && frames_verdict_is_stale(thread, frame);
    bool is_added = !is_stale && make_room(thread, STRETCH_SLOTS + 2);
    if (is_added) {
        pause_note(thread, since);
        if (frame)
            frames_write_above(thread, cursor_read(thread), frame);
        put_in_order(thread, code, clock_ticks());
    } else if (!is_stale) {
        file_count_lost(1);
    }
    section_end();
    return is_added;
}

bool log_add(Thread *thread, uint32_t code, const Frame *frame) {
    Cursor cursor = cursor_read(thread);
    if (frame && frames_verdict_is_stale(thread, frame))
        return false;
    if (frame)
        frames_write_above(thread, cursor, frame);
    Reading now = reading_of(clock_ticks());
    if (thread_has_sample_pending(thread) || !cursor_log(thread, cursor, code, now))
        return add_in_section(thread, code, frame);
    cursor_store(thread, cursor + cursor_change(code));
    return true;
}

void log_add_timeless(Thread *thread, const uint32_t *codes, uint32_t count) {
    if (!make_room(thread, STRETCH_SLOTS + count))
        return;
    uint64_t ticks = last_time(thread);
    for (uint32_t i = 0; i < count; i++)
        put(thread, codes[i], ticks);
}

void log_close(Thread *thread) {
    Log *log = &thread->log;
    log_settle(thread);
    if (!log->block)
        return;
    if (log->losing) {
        file_count_lost(count_events(thread));
        block_release(log->block);
    } else if (settings.mode == FT_MODE_TRACE && pack_events(log->block, slots_used(thread))) {
        block_release(log->block);
    } else {
        log_blocks_keep(log, true);
        return;
    }
    log_init(thread);
}

void log_reopen(Thread *thread) {
    if (thread->log.block)
        block_unseal(thread->log.block);
}

void log_abandon(Thread *thread) {
    if (thread->log.losing)
        file_count_lost(count_events(thread));
    else
        log_blocks_keep(&thread->log, false);
}

void log_release(Thread *thread) {
    Log *log = &thread->log;
    if (settings.mode == FT_MODE_TRACE || log->losing)
        log_close(thread);
    if (log->oldest && (log->sequence > 1 || count_events(thread)))
        thread_describe_dead(thread, FT_THREAD_DROPPED);
    log_blocks_release_ring(log);
}
