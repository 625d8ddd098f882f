#include "profile/bookmark.h"

#include "calls/thread_times.h"

/* Packing drops the low bits of a time. It cannot move an event across a multiple of this. */
enum { STABLE_TICKS = 256 };

/* Longer than a thread that calls hooks goes without handing out its time. */
enum { SHORTEST_SILENCE_NS = 20000000 };

void bookmark_free(Bookmark *bookmark) {
    tally_clear(&bookmark->tree);
    g_free(bookmark);
}

/* A thread hands out its time at its next hook, and only then says whether it ran or waited. So
 * that one that hangs is seen meanwhile, its silence goes to the frame that it is in; and so that
 * this is not counted again later, all waiting does. */
static void add_silence(Tree *tree, const Thread *thread) {
    TreeNode *nodes = (TreeNode *)tree->nodes->data;
    for (guint i = 1; i < tree->nodes->len; i++) {
        if (nodes[i].code == ft_code(FT_STATE, FT_STATE_BLOCKED) ||
            nodes[i].code == ft_code(FT_STATE, FT_STATE_PREEMPTED)) {
            nodes[nodes[i].parent].ticks += nodes[i].ticks;
            nodes[i].ticks = 0;
        }
    }
    uint64_t patience = trace_clock_ticks_in(&thread->process->trace->clock, SHORTEST_SILENCE_NS);
    if (thread->info.running && thread->closing_ticks > tree->end_ticks + patience)
        nodes[tree->current].ticks += thread->closing_ticks - tree->end_ticks;
}

Tally bookmark_tree_growth(Bookmark *bookmark, const Thread *thread, bool cpu_clock) {
    if (!bookmark->tree.nodes)
        bookmark->tree = tally_new();
    Tree tree = tree_read(thread->process->trace, thread->stream);
    thread_add_tail(thread, &tree, cpu_clock);
    if (!cpu_clock)
        add_silence(&tree, thread);
    Tally tally = tally_of_tree(thread, tree);
    tally_subtract(&tally, &bookmark->tree);
    tally_add(&bookmark->tree, tally.nodes, tally.count);
    return tally;
}

/* A running thread may yet add events with its latest timestamp, so those wait. It also writes
 * samples and context switches after the fact, into time that has been handed out. */
static Window next_window(Bookmark *bookmark, const Thread *thread) {
    uint64_t end = thread->info.running ? thread->closing_ticks / STABLE_TICKS * STABLE_TICKS
                                        : thread->closing_ticks + 1;
    Window window = {.from = bookmark->event_ticks,
                     .to = MAX(end, bookmark->time_ticks),
                     .not_before = bookmark->time_ticks};
    bookmark->event_ticks = CLAMP(thread->last_event_ticks + 1, window.from, window.to);
    bookmark->time_ticks = window.to;
    return window;
}

/* Since when a ring has all the events, or 0 if it has dropped none. */
static uint64_t ring_start(const Stream *stream) {
    size_t first = stream_unbroken_tail(stream);
    const Chunk *chunk = first < stream->chunks->len ? stream_chunk(stream, first) : NULL;
    return chunk && chunk->header.sequence > 0 ? chunk->start_ticks : 0;
}

static void scale(Tally *tally, double factor) {
    for (uint32_t i = 0; i < tally->count; i++) {
        TreeNode *node = &tally->nodes[i];
        node->count = (uint64_t)MIN((double)node->count * factor, (double)MAX_NS);
        node->ticks = (uint64_t)MIN((double)node->ticks * factor, (double)MAX_NS);
    }
}

/* A busy thread's ring holds milliseconds and an idle one's all of the interval. To compare them,
 * what a ring holds has to stand for what it has dropped. */
Tally bookmark_new_events(Bookmark *bookmark, Workers *workers, const Thread *thread,
                          uint64_t *events) {
    bookmark->was_running |= thread->process->info.running;
    Window window = next_window(bookmark, thread);
    if (window.from == window.to)
        return tally_new();
    bool is_live_ring = bookmark->was_running && thread->process->mode == FT_MODE_RING;
    uint64_t wanted_from = MAX(window.not_before, thread->start_ticks);
    uint64_t held_from = is_live_ring ? ring_start(thread->stream) : 0;
    if (held_from <= wanted_from || held_from >= window.to)
        return tally_of_events(workers, thread, window, events);

    window.from = held_from;
    Tally tally = tally_of_events(workers, thread, window, events);
    scale(&tally, (double)(window.to - wanted_from) / (double)(window.to - held_from));
    bookmark->estimated = true;
    return tally;
}
