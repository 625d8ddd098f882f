#include "calls/open_values.h"

#include "calls/value_events.h"

typedef struct {
    uint32_t id;
    Values *values;
} OpenFrame;

static void clear_frame(void *frame) {
    values_unref(((OpenFrame *)frame)->values);
}

/* A copy of `frames`, which may be NULL. */
static GArray *copy_frames(const GArray *frames) {
    GArray *copy = g_array_new(false, false, sizeof(OpenFrame));
    g_array_set_clear_func(copy, clear_frame);
    for (guint i = 0; frames && i < frames->len; i++) {
        OpenFrame frame = g_array_index(frames, OpenFrame, i);
        values_ref(frame.values);
        g_array_append_val(copy, frame);
    }
    return copy;
}

static void take_events(GArray *frames, const Thread *thread, Excerpt *excerpt) {
    uint64_t end =
        ((uint64_t)thread->events_end.sequence << POSITION_SLOT_BITS) + thread->events_end.slot;
    for (Event event; excerpt_position(excerpt) < end && excerpt_next_event(excerpt, &event);) {
        FrameChange change = frame_change(event.code);
        OpenFrame *top = frames->len ? &g_array_index(frames, OpenFrame, frames->len - 1) : NULL;
        if (opens_frame(change))
            g_array_append_val(frames, ((OpenFrame){frame_id(event.code), NULL}));
        else if (top && closes_frame(change) && frame_can_close(top->id))
            g_array_set_size(frames, frames->len - 1);
        else if (top && ft_code_kind(event.code) == FT_VALUE)
            value_event_add(&top->values, thread->process, top->id, event.code, &excerpt->cursor);
    }
}

/* The last chunk may yet change, so what is kept is the state at its start. */
static GArray *read_to_end(Thread *thread, ExcerptReader *reader) {
    const Stream *stream = thread->stream;
    ChunkRange chunks = {stream->chunks->len, stream->chunks->len};
    while (chunks.first && stream_chunk(stream, chunks.first - 1)->header.sequence >=
                               thread->valued_frames_sequence)
        chunks.first--;
    GArray *frames = copy_frames(thread->valued_frames);
    uint64_t expected = thread->valued_frames ? thread->valued_frames_sequence : UINT64_MAX;
    excerpt_reader_start(reader, thread, chunks, (Window){.to = UINT64_MAX});
    for (Excerpt excerpt; excerpt_reader_next(reader, &excerpt);) {
        uint32_t sequence = (uint32_t)(excerpt.chunk_position >> POSITION_SLOT_BITS);
        if (sequence != expected) { /* a frame of the same name may be another call by now */
            g_array_set_size(frames, 0);
            for (size_t i = 0; i < excerpt.frame_count; i++)
                g_array_append_val(frames, ((OpenFrame){excerpt.frames[i], NULL}));
        }
        expected = (uint64_t)sequence + 1;
        if (sequence == thread->events_end.sequence) {
            g_clear_pointer(&thread->valued_frames, g_array_unref);
            thread->valued_frames = copy_frames(frames);
            thread->valued_frames_sequence = sequence;
        }
        take_events(frames, thread, &excerpt);
    }
    return frames;
}

void open_values_update(Thread *thread, ExcerptReader *reader) {
    const GPtrArray *functions = thread->info.open_frames;
    if (!thread->process->may_have_values || thread->stream->kind != STREAM_EVENTS)
        return;
    if (!thread->info.open_values)
        thread->info.open_values = g_ptr_array_new_with_free_func(values_unref);
    GPtrArray *values = thread->info.open_values;
    g_ptr_array_set_size(values, 0);
    if (!functions->len)
        return;
    g_autoptr(GArray) frames = read_to_end(thread, reader);
    g_ptr_array_set_size(values, (int)functions->len);
    for (guint i = 1; i <= MIN(frames->len, functions->len); i++) {
        const OpenFrame *frame = &g_array_index(frames, OpenFrame, frames->len - i);
        if (process_function(thread->process, frame->id) != functions->pdata[functions->len - i])
            break;
        values->pdata[values->len - i] = values_ref(frame->values);
    }
}
