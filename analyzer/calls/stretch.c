#include "calls/stretch.h"

StretchReader stretch_reader_new(void) {
    return (StretchReader){.frames = g_array_new(false, false, sizeof(uint32_t)),
                           .payload = g_byte_array_new(),
                           .events = g_new0(Events, 1)};
}

void stretch_reader_clear(StretchReader *reader) {
    g_array_unref(reader->frames);
    g_byte_array_unref(reader->payload);
    g_free(reader->events);
}

bool chunk_follows_without_gap(const Stream *stream, size_t index) {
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

ChunkRange chunks_for_window(const Stream *stream, Window window) {
    ChunkRange range = {0, stream->chunks->len};
    while (range.end > 0 && stream_chunk(stream, range.end - 1)->start_ticks >= window.to)
        range.end--;
    for (size_t i = 0; i < range.end && stream_chunk(stream, i)->start_ticks < window.from; i++)
        if (chunk_stands_alone(stream, i))
            range.first = i;
    return range;
}

void stretch_reader_start(StretchReader *reader, const Thread *thread, ChunkRange chunks,
                          Window window) {
    reader->thread = thread;
    reader->window = window;
    reader->left = chunks;
    reader->in_window = reader->can_continue = false;
    reader->end_ticks = reader->last_event_ticks = 0;
    g_array_set_size(reader->frames, 0);
}

static void push_frame(GArray *frames, uint32_t code) {
    uint32_t id = frame_id(code);
    g_array_append_val(frames, id);
}

static void open_context(StretchReader *reader, const Chunk *chunk) {
    g_array_set_size(reader->frames, 0);
    if (chunk->context_cut)
        push_frame(reader->frames, LOST_FRAMES);
    for (uint32_t i = 0; i < reader->events->context_count; i++)
        push_frame(reader->frames, reader->events->codes[i]);
    reader->can_continue = !chunk->context_cut;
}

/* A chunk lasts until the next one starts, and the last one as long as its thread. Nothing is known
 * of a gap, so a chunk before one ends with its last event. */
static void set_end(const StretchReader *reader, size_t index, Stretch *stretch) {
    const Stream *stream = reader->thread->stream;
    Events *events = reader->events;
    if (chunk_follows_without_gap(stream, index + 1)) {
        stretch->end_ticks = stream_chunk(stream, index + 1)->start_ticks;
        for (size_t i = events->count;
             i > events->context_count && events->ticks[i - 1] > stretch->end_ticks; i--)
            events->ticks[i - 1] = stretch->end_ticks;
        return;
    }
    stretch->end_ticks = stretch->count ? stretch->ticks[stretch->count - 1] : stretch->start_ticks;
    if (index + 1 == stream->chunks->len)
        stretch->end_ticks = MAX(stretch->end_ticks, reader->thread->closing_ticks);
}

static bool read_chunk(StretchReader *reader, size_t index, Stretch *stretch) {
    const Stream *stream = reader->thread->stream;
    const Chunk *chunk = stream_chunk(stream, index);
    Trace *trace = reader->thread->process->trace;
    Events *events = reader->events;
    const void *payload = trace_read_chunk(trace, chunk, reader->payload);
    if (!payload || !(events_unpack(events, chunk, payload) || trace_reject_chunk(trace))) {
        reader->can_continue = false;
        return false;
    }
    *stretch = (Stretch){.continues = reader->can_continue && !chunk_stands_alone(stream, index),
                         .start_ticks = chunk->start_ticks,
                         .codes = events->codes + events->context_count,
                         .ticks = events->ticks + events->context_count,
                         .count = events->count - events->context_count};
    if (!stretch->continues)
        open_context(reader, chunk);
    set_end(reader, index, stretch);
    reader->end_ticks = stretch->end_ticks;
    reader->last_event_ticks =
        stretch->count ? stretch->ticks[stretch->count - 1] : stretch->start_ticks;
    return true;
}

/* Drops the first event, and keeps its effect. */
static void skip_event(GArray *frames, Stretch *stretch) {
    uint32_t code = *stretch->codes++, operand = code & FT_OPERAND_MASK;
    stretch->ticks++;
    stretch->count--;
    FtEventKind kind = ft_code_kind(code);
    if (code == FT_EXIT || kind == FT_LEAVE) {
        if (frames->len && g_array_index(frames, uint32_t, frames->len - 1) != LOST_FRAMES)
            frames->len--;
    } else if (kind == FT_ENTER || kind == FT_RESUME) {
        push_frame(frames, code);
    } else if (kind == FT_STATE) {
        stretch->state = state_from_operand(operand);
    } else if (kind == FT_WEIGHT) {
        stretch->weight_us = operand;
    }
}

static void postpone_events(StretchReader *reader, Stretch *stretch, uint64_t not_before) {
    uint64_t *ticks = reader->events->ticks + (stretch->ticks - reader->events->ticks);
    for (size_t i = 0; i < stretch->count && ticks[i] < not_before; i++)
        ticks[i] = not_before;
    stretch->start_ticks = MAX(stretch->start_ticks, not_before);
}

/* False if nothing of the stretch is inside the window. */
static bool clip(StretchReader *reader, Stretch *stretch) {
    Window window = reader->window;
    if (!reader->in_window) {
        while (stretch->count && stretch->ticks[0] < window.from)
            skip_event(reader->frames, stretch);
        if (stretch->end_ticks < window.from)
            return false;
        stretch->start_ticks = MAX(stretch->start_ticks, window.from);
        stretch->continues = false;
        reader->in_window = true;
    }
    while (stretch->count && stretch->ticks[stretch->count - 1] >= window.to)
        stretch->count--;
    postpone_events(reader, stretch, window.not_before);
    stretch->end_ticks = MAX(MIN(stretch->end_ticks, window.to), stretch->start_ticks);
    return true;
}

bool stretch_reader_next(StretchReader *reader, Stretch *stretch) {
    while (reader->left.first < reader->left.end) {
        if (read_chunk(reader, reader->left.first++, stretch) && clip(reader, stretch)) {
            stretch->frames = (const uint32_t *)reader->frames->data;
            stretch->frame_count = reader->frames->len;
            return true;
        }
    }
    return false;
}
