#include "calls/excerpt.h"

/* Packing takes less than this from a time. */
enum { ROUNDING_TICKS = 256 };

ExcerptReader excerpt_reader_new(void) {
    return (ExcerptReader){.frames = g_array_new(false, false, sizeof(uint32_t)),
                           .payload = g_byte_array_new(),
                           .events = g_new0(Events, 1)};
}

void excerpt_reader_clear(ExcerptReader *reader) {
    g_array_unref(reader->frames);
    g_byte_array_unref(reader->payload);
    g_free(reader->events);
}

static bool chunk_follows_without_gap(const Stream *stream, size_t index) {
    if (index == 0 || index >= stream->chunks->len)
        return false;
    const Chunk *chunk = stream_chunk(stream, index), *previous = chunk - 1;
    return chunk->header.sequence == previous->header.sequence + 1 &&
           chunk->start_ticks >= previous->start_ticks;
}

size_t stream_unbroken_tail(const Stream *stream) {
    size_t first = MAX(stream->chunks->len, 1) - 1;
    while (chunk_follows_without_gap(stream, first))
        first--;
    return first;
}

bool chunk_stands_alone(const Stream *stream, size_t index) {
    return !stream_chunk(stream, index)->context_cut || !chunk_follows_without_gap(stream, index);
}

static uint64_t earliest_new_ticks(Window window) {
    return window.from - (window.not_before ? MIN(window.from, ROUNDING_TICKS) : 0);
}

static uint64_t position_of(const Chunk *chunk) {
    return (uint64_t)chunk->header.sequence << POSITION_SLOT_BITS;
}

/* The index of the first chunk that starts after `position`. */
static size_t chunk_after(const Stream *stream, uint64_t position) {
    size_t low = 0, high = stream->chunks->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (position_of(stream_chunk(stream, middle)) <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static ChunkRange chunks_for_call(const Stream *stream, CallId call) {
    ChunkRange range = {MAX(chunk_after(stream, call.first), 1) - 1,
                        chunk_after(stream, call.last)};
    while (range.first && !chunk_stands_alone(stream, range.first))
        range.first--;
    return range;
}

ChunkRange chunks_for_window(const Stream *stream, Window window) {
    uint64_t from = earliest_new_ticks(window);
    ChunkRange range = window.call.thread_key ? chunks_for_call(stream, window.call)
                                              : (ChunkRange){0, stream->chunks->len};
    while (range.end > range.first && stream_chunk(stream, range.end - 1)->start_ticks >= window.to)
        range.end--;
    for (size_t i = range.first; i < range.end && stream_chunk(stream, i)->start_ticks < from; i++)
        if (chunk_stands_alone(stream, i))
            range.first = i;
    return range;
}

void excerpt_reader_start(ExcerptReader *reader, const Thread *thread, ChunkRange chunks,
                          Window window) {
    reader->thread = thread;
    reader->window = window;
    reader->left = chunks;
    reader->in_window = reader->can_continue = false;
    reader->end_ticks = reader->last_event_ticks = 0;
    reader->events_end = thread->events_end;
    g_array_set_size(reader->frames, 0);
}

static void push_frame(GArray *frames, uint32_t code) {
    uint32_t id = frame_id(code);
    g_array_append_val(frames, id);
}

static void read_context(ExcerptReader *reader, const Chunk *chunk, Excerpt *excerpt) {
    if (!excerpt->continues) {
        g_array_set_size(reader->frames, 0);
        if (chunk->context_cut)
            push_frame(reader->frames, LOST_FRAMES);
        reader->can_continue = !chunk->context_cut;
    }
    for (uint32_t i = 0; i < reader->events->context_count; i++) {
        uint32_t code = event_cursor_next(&excerpt->cursor).code;
        if (!excerpt->continues)
            push_frame(reader->frames, code);
    }
}

/* A chunk lasts until the next one starts, and the last one as long as its thread. Nothing is known
 * of a gap, so a chunk before one ends with its last event. */
static uint64_t end_of_chunk(const Thread *thread, size_t index, EventCursor cursor) {
    const Stream *stream = thread->stream;
    if (chunk_follows_without_gap(stream, index + 1))
        return stream_chunk(stream, index + 1)->start_ticks;
    while (cursor.slot < cursor.events->count)
        event_cursor_next(&cursor);
    return index + 1 == stream->chunks->len ? MAX(cursor.now, thread->closing_ticks) : cursor.now;
}

static bool read_chunk(ExcerptReader *reader, size_t index, Excerpt *excerpt) {
    const Stream *stream = reader->thread->stream;
    const Chunk *chunk = stream_chunk(stream, index);
    Trace *trace = reader->thread->process->trace;
    Events *events = reader->events;
    const void *payload = trace_read_chunk(trace, chunk, reader->payload);
    if (!payload || !(events_unpack(events, chunk, payload) || trace_reject_chunk(trace))) {
        reader->can_continue = false;
        return false;
    }
    *excerpt = (Excerpt){.continues = reader->can_continue && !chunk_stands_alone(stream, index),
                         .start_ticks = chunk->start_ticks,
                         .cut_ticks = UINT64_MAX,
                         .chunk_position = position_of(chunk),
                         .cursor = event_cursor_new(events)};
    read_context(reader, chunk, excerpt);
    reader->end_ticks = excerpt->end_ticks = end_of_chunk(reader->thread, index, excerpt->cursor);
    const ThreadTimes *times = &reader->thread->times;
    if (index + 1 == stream->chunks->len && times->waiting_ticks)
        excerpt->tail = (Event){.code = ft_code(FT_STATE, times->waiting_state),
                                .ticks = excerpt->end_ticks - times->waiting_ticks};
    reader->last_event_ticks = excerpt->start_ticks;
    reader->events_end = (EventPosition){chunk->header.sequence, events->count};
    return true;
}

/* Keeps the effect of an event that is dropped. */
static void skip_event(GArray *frames, Excerpt *excerpt, uint32_t code) {
    uint32_t operand = code & FT_OPERAND_MASK;
    FtEventKind kind = ft_code_kind(code);
    FrameChange change = frame_change(code);
    if (closes_frame(change)) {
        if (frames->len && frame_can_close(g_array_index(frames, uint32_t, frames->len - 1)))
            frames->len--;
    } else if (opens_frame(change)) {
        push_frame(frames, code);
    } else if (kind == FT_STATE) {
        excerpt->state = state_from_operand(operand);
    } else if (kind == FT_WEIGHT) {
        excerpt->weight_us = operand;
    }
}

/* Of an event in the last chunk read. */
static bool is_before_window(const ExcerptReader *reader, uint32_t slot, uint64_t ticks) {
    if (ticks < earliest_new_ticks(reader->window))
        return true;
    uint32_t sequence = reader->events_end.sequence;
    EventPosition first = reader->thread->first_new_event;
    bool is_new = sequence == first.sequence ? slot >= first.slot : sequence > first.sequence;
    return ticks < reader->window.from && !is_new;
}

static void skip_to_window(ExcerptReader *reader, Excerpt *excerpt) {
    Excerpt ahead = *excerpt;
    ahead.tail.code = 0;
    for (Event event; excerpt_next_event(&ahead, &event) &&
                      is_before_window(reader, excerpt->cursor.slot, event.ticks);) {
        skip_event(reader->frames, excerpt, event.code);
        excerpt->cursor = ahead.cursor;
        reader->last_event_ticks = event.ticks;
    }
}

/* False if nothing of the call is in the excerpt. */
static bool clip_to_call(ExcerptReader *reader, Excerpt *excerpt) {
    CallId call = reader->window.call;
    Events *events = reader->events;
    if (call.last - excerpt->chunk_position <= events->count) {
        events->count = MAX((uint32_t)(call.last - excerpt->chunk_position), excerpt->cursor.slot);
        EventCursor end = excerpt->cursor;
        while (end.slot < events->count)
            event_cursor_next(&end);
        excerpt->end_ticks = MIN(excerpt->end_ticks, end.now);
        excerpt->tail.code = 0;
    }
    if (call.first <= excerpt->chunk_position)
        return true;
    while (excerpt->cursor.slot < events->count && excerpt_position(excerpt) + 1 < call.first)
        skip_event(reader->frames, excerpt, event_cursor_next(&excerpt->cursor).code);
    if (excerpt->cursor.slot == events->count)
        return false;
    EventCursor enter = excerpt->cursor;
    excerpt->start_ticks = MIN(event_cursor_next(&enter).ticks, excerpt->end_ticks);
    return true;
}

/* False if nothing of the excerpt is inside the window. */
static bool clip(ExcerptReader *reader, Excerpt *excerpt) {
    Window window = reader->window;
    if (window.call.thread_key && !clip_to_call(reader, excerpt))
        return false;
    if (!reader->in_window) {
        skip_to_window(reader, excerpt);
        if (excerpt->end_ticks < window.from && excerpt->cursor.slot == reader->events_end.slot)
            return false;
        excerpt->start_ticks = MAX(excerpt->start_ticks, window.from);
        excerpt->continues = false;
        reader->in_window = true;
    }
    if (excerpt->end_ticks >= window.to)
        excerpt->cut_ticks = window.to;
    excerpt->start_ticks = MAX(excerpt->start_ticks, window.not_before);
    excerpt->end_ticks = MAX(MIN(excerpt->end_ticks, window.to), excerpt->start_ticks);
    return true;
}

bool excerpt_reader_next(ExcerptReader *reader, Excerpt *excerpt) {
    while (reader->left.first < reader->left.end) {
        if (read_chunk(reader, reader->left.first++, excerpt) && clip(reader, excerpt)) {
            size_t outer = MIN(reader->window.outer_frames, reader->frames->len);
            excerpt->frame_count = reader->frames->len - outer;
            excerpt->frames =
                excerpt->frame_count ? &g_array_index(reader->frames, uint32_t, outer) : NULL;
            return true;
        }
    }
    return false;
}

bool window_find_call(Window *window, const Thread *thread) {
    Window enter = {.to = UINT64_MAX, .call = window->call};
    enter.call.last = enter.call.first;
    g_auto(ExcerptReader) reader = excerpt_reader_new();
    excerpt_reader_start(&reader, thread, chunks_for_window(thread->stream, enter), enter);
    Excerpt excerpt;
    Event event;
    if (!excerpt_reader_next(&reader, &excerpt) || !excerpt_next_event(&excerpt, &event))
        return false;
    window->outer_frames = excerpt.frame_count;
    return excerpt_position(&excerpt) == enter.call.first &&
           frame_change(event.code) == FRAME_CALLED;
}
