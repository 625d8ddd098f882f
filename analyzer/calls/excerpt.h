/* Reads a thread's events a chunk at a time, clipped to a window, and says which frames are open
 * where each piece starts. Every consumer of events goes through here. */
#ifndef CALLS_EXCERPT_H
#define CALLS_EXCERPT_H

#include "calls/call_id.h"
#include "calls/process.h"
#include "trace/events.h"
#include "trace/frames.h"

/* States of later versions read as running. */
static inline FtState state_from_operand(uint32_t operand) {
    return operand <= FT_STATE_PREEMPTED ? (FtState)operand : FT_STATE_RUNNING;
}

/* From `from` up to, but not including, `to`. A window with `not_before` continues an earlier one
 * on a growing trace. It also holds the thread's new events that fall just short of `from`: they
 * share their time with the last event of the earlier window, or packing has rounded it down. */
typedef struct {
    uint64_t from;
    uint64_t to;
    uint64_t not_before; /* the window's time starts here: earlier events are moved to it */
    CallId call;         /* if it has a thread: only this call's events */
    size_t outer_frames; /* which are open around the call, and left out */
} Window;

typedef struct {
    size_t first;
    size_t end;
} ChunkRange;

typedef struct {
    bool continues;         /* the frames are those that the previous excerpt left open */
    const uint32_t *frames; /* otherwise these function ids, outermost first */
    size_t frame_count;
    FtState state;
    uint32_t weight_us; /* of the latest FT_WEIGHT, or 0 */
    uint64_t start_ticks;
    uint64_t end_ticks;
    uint64_t cut_ticks; /* events from this time on are outside the window */
    uint64_t chunk_position;
    EventCursor cursor;
    Event tail; /* with a code: follows the last event, as the thread begins to wait for good */
} Excerpt;

/* Of the event that was read last. */
static inline uint64_t excerpt_position(const Excerpt *excerpt) {
    return excerpt->chunk_position + excerpt->cursor.slot;
}

/* False after the last. Times never fall, and go from `start_ticks` to `end_ticks`. */
static inline bool excerpt_next_event(Excerpt *excerpt, Event *event) {
    if (G_LIKELY(excerpt->cursor.slot != excerpt->cursor.events->count)) {
        *event = event_cursor_next(&excerpt->cursor);
    } else if (excerpt->tail.code) {
        *event = excerpt->tail;
        excerpt->tail.code = 0;
    } else {
        return false;
    }
    bool is_inside = event->ticks < excerpt->cut_ticks;
    event->ticks = CLAMP(event->ticks, excerpt->start_ticks, excerpt->end_ticks);
    return is_inside;
}

typedef struct {
    const Thread *thread;
    Window window;
    ChunkRange left;
    bool in_window;            /* an excerpt has been handed out */
    bool can_continue;         /* the previous chunk was read, and its frames go down to the root */
    GArray *frames;            /* up to date until the window starts */
    uint64_t end_ticks;        /* of the last chunk read */
    uint64_t last_event_ticks; /* before the window, in that chunk; or its start */
    EventPosition events_end;  /* after that chunk */
    GByteArray *payload;
    Events *events;
} ExcerptReader;

ExcerptReader excerpt_reader_new(void);
void excerpt_reader_clear(ExcerptReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ExcerptReader, excerpt_reader_clear)

/* The chunks that must be read to cover `window`. */
ChunkRange chunks_for_window(const Stream *stream, Window window);

/* The index of the first chunk after the last gap. */
size_t stream_unbroken_tail(const Stream *stream);

/* Whether a range may start at this chunk without losing frames. */
bool chunk_stands_alone(const Stream *stream, size_t index);

void excerpt_reader_start(ExcerptReader *reader, const Thread *thread, ChunkRange chunks,
                          Window window);

/* False after the last. The excerpt is valid until the next call. */
bool excerpt_reader_next(ExcerptReader *reader, Excerpt *excerpt);

/* Sets the window's `outer_frames`. False if no call of this thread starts where its `call` says.
 */
bool window_find_call(Window *window, const Thread *thread);

#endif
