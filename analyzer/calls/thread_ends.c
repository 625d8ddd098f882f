#include "calls/thread_ends.h"

#include "calls/excerpt.h"
#include "calls/thread_times.h"
#include "trace/tree.h"

static void add_open_frame(Thread *thread, uint32_t id) {
    g_ptr_array_add(thread->info.open_frames, (void *)process_function(thread->process, id));
}

/* Since the last call. A long run has many threads that ended long ago. */
static bool stream_has_changed(Thread *thread) {
    const Stream *stream = thread->stream;
    const Chunk *last = stream->chunks->len ? stream_chunk(stream, stream->chunks->len - 1) : NULL;
    uint64_t earlier = thread->last_chunk_seen;
    thread->last_chunk_seen = last ? (uint64_t)last->header.sequence << 32 | last->size : 0;
    return !last || last->in_buffer || thread->last_chunk_seen != earlier;
}

static uint64_t find_end_of_events(Thread *thread, ExcerptReader *reader) {
    thread->first_new_event = thread->events_end;
    if (!stream_has_changed(thread))
        return thread->last_event_ticks;
    g_ptr_array_set_size(thread->info.open_frames, 0);
    Window after_the_end = {.from = UINT64_MAX, .to = UINT64_MAX};
    Excerpt nothing;
    excerpt_reader_start(reader, thread, chunks_for_window(thread->stream, after_the_end),
                         after_the_end);
    excerpt_reader_next(reader, &nothing);
    for (guint i = 0; i < reader->frames->len; i++)
        add_open_frame(thread, g_array_index(reader->frames, uint32_t, i));
    thread->last_event_ticks = reader->last_event_ticks;
    thread->events_end = reader->events_end;
    return reader->end_ticks;
}

static uint64_t find_end_of_tree(Thread *thread) {
    Tree tree = tree_read(thread->process->trace, thread->stream);
    g_autoptr(GArray) owned_nodes = tree.nodes;
    const TreeNode *nodes = (const TreeNode *)owned_nodes->data;
    GPtrArray *frames = thread->info.open_frames;
    guint depth = 0;
    for (uint32_t at = tree.current; at; at = nodes[at].parent)
        depth++;
    g_ptr_array_set_size(frames, (gint)depth);
    for (uint32_t at = tree.current; at; at = nodes[at].parent)
        frames->pdata[--depth] = (void *)process_function(thread->process, nodes[at].code);
    return tree.end_ticks;
}

static void find_end(Thread *thread, bool trace_is_whole, ExcerptReader *reader) {
    Process *process = thread->process;
    const Stream *stream = thread->stream;
    if (!thread->ended)
        thread->end_ticks = MAX(thread->end_ticks, process->alive_ticks);
    thread->closing_ticks = trace_is_whole ? thread->end_ticks : 0;

    uint64_t last_ticks = stream->kind == STREAM_EVENTS ? find_end_of_events(thread, reader)
                                                        : find_end_of_tree(thread);
    thread->closing_ticks = MAX(thread->closing_ticks, last_ticks);
    thread->end_ticks = MAX(thread->end_ticks, last_ticks);
    process->last_seen_ticks = MAX(process->last_seen_ticks, thread->end_ticks);
    thread->times.tail_ticks =
        stream->kind == STREAM_EVENTS ? thread->last_event_ticks : last_ticks;
}

static void place_thread(Thread *thread, bool trace_is_whole) {
    const Process *process = thread->process;
    const Stream *stream = thread->stream;
    /* It was killed with the others, and no sooner than the last sign of life from any. */
    bool was_killed = !thread->ended && !process->info.running && !process->info.exited;
    if (was_killed && trace_is_whole)
        thread->closing_ticks = thread->end_ticks = process->last_seen_ticks;
    if (!thread->start_ticks && stream->chunks->len)
        thread->start_ticks = stream_chunk(stream, 0)->start_ticks;

    const TraceClock *clock = &process->trace->clock;
    thread->info.end_ns = trace_clock_time(clock, thread->end_ticks);
    thread->info.start_ns = trace_clock_time(clock, MIN(thread->start_ticks, thread->end_ticks));
    thread->info.merged = MAX(thread->info.merged, 1);
    thread->info.running = process->info.running && !thread->ended;
    thread_find_tail(thread, thread->times.tail_ticks);
    if (was_killed && thread->times.tail.ticks < MAX(thread->times.tail_ticks, 1))
        thread->info.cpu_ns = -1; /* its last reading may be from long before */
    if (thread->info.running)
        thread_update_name(thread);
    bool is_clocked = thread->info.running && thread_update_cpu_time(thread);
    uint64_t clocked_ticks =
        is_clocked ? thread->end_ticks : MIN(thread->times.described_ticks, thread->end_ticks);
    thread->info.unclocked_ns =
        trace_clock_duration(clock, (double)(thread->end_ticks - clocked_ticks));
}

void thread_ends_find(const GPtrArray *traces, const GPtrArray *processes,
                      const GPtrArray *threads) {
    g_autoptr(GHashTable) whole_traces = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < traces->len; i++) {
        Trace *trace = traces->pdata[i];
        if (!trace_lost_events(trace) && !trace_damaged_bytes(trace))
            g_hash_table_add(whole_traces, trace);
    }
    g_auto(ExcerptReader) reader = excerpt_reader_new();
    for (guint i = 0; i < threads->len; i++) {
        Thread *thread = threads->pdata[i];
        find_end(thread, g_hash_table_contains(whole_traces, thread->process->trace), &reader);
    }
    for (guint i = 0; i < processes->len; i++)
        process_find_death(processes->pdata[i]);
    for (guint i = 0; i < threads->len; i++) {
        Thread *thread = threads->pdata[i];
        place_thread(thread, g_hash_table_contains(whole_traces, thread->process->trace));
    }
}
