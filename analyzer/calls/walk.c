#include "calls/walk.h"

#include "calls/value_events.h"

enum { REMEMBERED_FRAMES = 4096 };

typedef struct {
    uint32_t number;
    uint32_t shown_frames;
    double debt_ticks;
} FunctionState;

/* Every open frame, whether or not it is shown. */
typedef struct {
    uint32_t id;
    FrameFate fate; /* FRAME_HIDDEN if it is folded */
    const Function *function;
    FunctionState *state;
    HookCost cost;
} Frame;

/* What a shown frame has used so far, its hidden callees included. */
typedef struct {
    double running_ticks; /* less the hooks' cost, so it may be negative */
    double paused_ticks;
    int64_t callees_ns;
} Usage;

struct Walk {
    const Selection *selection;
    const FrameFilter *filter;
    const TimelineObserver *observer;
    void *data;
    ProgressFunc progress;
    size_t chunks_read;
    size_t chunk_count;
    ExcerptReader reader;

    /* These arrays only grow; the depths say how much of them is in use. */
    GArray *frames;
    size_t frame_depth;
    GArray *calls; /* with `usages`, one for each shown frame */
    GArray *usages;
    size_t call_depth;
    GHashTable *function_states;

    /* By id, the process's frames as they are when called in focus: saves a few look-ups a call. */
    Frame remembered[REMEMBERED_FRAMES];

    const Process *process;
    const TraceClock *clock;
    const Excerpt *excerpt;
    uint64_t now;
    FtState state;
    uint64_t state_start;
};

Walk *walk_new(const Selection *selection, const FrameFilter *filter,
               const TimelineObserver *observer, void *data, ProgressFunc progress,
               size_t chunk_count) {
    Walk *walk = g_new(Walk, 1);
    *walk = (Walk){.selection = selection,
                   .filter = filter,
                   .observer = observer,
                   .data = data,
                   .progress = progress,
                   .chunk_count = chunk_count,
                   .reader = excerpt_reader_new(),
                   .frames = g_array_new(false, false, sizeof(Frame)),
                   .calls = g_array_new(false, false, sizeof(Call)),
                   .usages = g_array_new(false, false, sizeof(Usage)),
                   .function_states = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return walk;
}

void walk_free(Walk *walk) {
    excerpt_reader_clear(&walk->reader);
    g_array_unref(walk->frames);
    g_array_unref(walk->calls);
    g_array_unref(walk->usages);
    g_hash_table_unref(walk->function_states);
    g_free(walk);
}

static inline GArray *grown_to_hold(GArray *array, size_t index) {
    return index < array->len ? array : g_array_set_size(array, (guint)index + 1);
}

#define ELEMENT(array, Type, index) (&g_array_index(grown_to_hold(array, index), Type, index))

static FunctionState *state_of(Walk *walk, const Function *function) {
    FunctionState *state = g_hash_table_lookup(walk->function_states, function);
    if (!state) {
        state = g_new0(FunctionState, 1);
        state->number = g_hash_table_size(walk->function_states);
        g_hash_table_insert(walk->function_states, (void *)function, state);
    }
    return state;
}

static Frame *top_frame(Walk *walk) {
    return &g_array_index(walk->frames, Frame, walk->frame_depth - 1);
}

static Usage *top_usage(Walk *walk) {
    return &g_array_index(walk->usages, Usage, walk->call_depth - 1);
}

static FrameFate current_fate(Walk *walk) {
    return walk->frame_depth ? top_frame(walk)->fate : frame_filter_start(walk->filter);
}

static int64_t now_ns(const Walk *walk) {
    return trace_clock_time(walk->clock, walk->now);
}

static inline void advance(Walk *walk, uint64_t ticks) {
    if (ticks <= walk->now)
        return;
    double elapsed = (double)(ticks - walk->now);
    walk->now = ticks;
    if (!walk->call_depth)
        return;
    if (walk->state == FT_STATE_RUNNING)
        top_usage(walk)->running_ticks += elapsed;
    else if (selection_counts_pause(walk->selection, walk->state))
        top_usage(walk)->paused_ticks += elapsed;
}

static inline void charge_hooks(Walk *walk, double ticks) {
    if (walk->call_depth)
        top_usage(walk)->running_ticks -= ticks;
}

static Frame frame_for(Walk *walk, uint32_t id) {
    Frame *known = &walk->remembered[id % REMEMBERED_FRAMES];
    if (known->id != id) {
        const Function *function = process_function(walk->process, id);
        *known =
            (Frame){id, frame_filter_decide(walk->filter, FRAME_SHOWN, function), function,
                    state_of(walk, function),
                    walk->selection->raw ? (HookCost){0, 0} : process_call_cost(walk->process, id)};
    }
    Frame frame = *known;
    if (current_fate(walk) == FRAME_OUTSIDE)
        frame.fate = frame_filter_decide(walk->filter, FRAME_OUTSIDE, frame.function);
    return frame;
}

static void open_frame(Walk *walk, uint32_t id, bool resumed) {
    Frame frame = frame_for(walk, id);
    FunctionState *state = frame.state;
    if (frame.fate == FRAME_SHOWN && walk->selection->fold_recursion && state->shown_frames)
        frame.fate = FRAME_HIDDEN;
    *ELEMENT(walk->frames, Frame, walk->frame_depth) = frame;
    walk->frame_depth++;

    charge_hooks(walk, resumed ? 0 : frame.cost.caller);
    if (frame.fate == FRAME_SHOWN) {
        state->shown_frames++;
        *ELEMENT(walk->usages, Usage, walk->call_depth) = (Usage){0};
        Call *call = ELEMENT(walk->calls, Call, walk->call_depth);
        *call = (Call){.function = frame.function,
                       .number = state->number,
                       .depth = (uint32_t)walk->call_depth++,
                       .resumed = resumed,
                       .position = excerpt_position(walk->excerpt),
                       .start_ns = now_ns(walk)};
        if (walk->observer->enter)
            walk->observer->enter(walk->data, call);
    }
    charge_hooks(walk, resumed ? 0 : frame.cost.callee);
}

static void close_frame(Walk *walk, bool unfinished) {
    const Frame *frame = top_frame(walk);
    walk->frame_depth--;
    if (frame->fate != FRAME_SHOWN)
        return;
    FunctionState *state = frame->state;
    state->shown_frames--;
    const Usage *usage = top_usage(walk);
    double self_ticks =
        settle_hook_debt(&state->debt_ticks, hook_cost_whole(frame->cost), usage->running_ticks) +
        usage->paused_ticks;

    Call *call = &g_array_index(walk->calls, Call, --walk->call_depth);
    call->unfinished = unfinished;
    call->end_ns = now_ns(walk);
    call->self_ns = trace_clock_duration(walk->clock, self_ticks);
    call->total_ns = MIN(call->self_ns + usage->callees_ns, MAX_NS);
    if (walk->call_depth)
        top_usage(walk)->callees_ns = MIN(top_usage(walk)->callees_ns + call->total_ns, MAX_NS);
    if (walk->observer->leave)
        walk->observer->leave(walk->data, call);
    if (call->values)
        values_unref(call->values);
}

static void close_frames_above(Walk *walk, size_t depth) {
    while (walk->frame_depth > depth)
        close_frame(walk, true);
}

static void change_state(Walk *walk, FtState state) {
    if (state == walk->state)
        return;
    if (walk->state != FT_STATE_RUNNING && walk->now > walk->state_start && walk->observer->state)
        walk->observer->state(walk->data, walk->state,
                              trace_clock_time(walk->clock, walk->state_start), now_ns(walk));
    walk->state = state;
    walk->state_start = walk->now;
}

static void take_value(Walk *walk, uint32_t code) {
    const EventCursor *cursor = &walk->excerpt->cursor;
    int64_t number;
    const Function *label =
        walk->observer->counter ? value_event_counter(walk->process, code, cursor, &number) : NULL;
    if (label)
        walk->observer->counter(walk->data, label, number, now_ns(walk));
    else if (walk->frame_depth && top_frame(walk)->fate == FRAME_SHOWN)
        value_event_add(&g_array_index(walk->calls, Call, walk->call_depth - 1).values,
                        walk->process, top_frame(walk)->id, code, cursor);
}

static void take_event(Walk *walk, uint32_t code) {
    FtEventKind kind = ft_code_kind(code);
    uint32_t operand = code & FT_OPERAND_MASK;
    FrameChange change = frame_change(code);
    if (closes_frame(change)) {
        if (walk->frame_depth && frame_can_close(top_frame(walk)->id))
            close_frame(walk, change == FRAME_LEFT);
    } else if (opens_frame(change)) {
        open_frame(walk, frame_id(code), change == FRAME_RESUMED);
    } else if (kind == FT_VALUE) {
        take_value(walk, code);
    } else if (kind == FT_STATE) {
        change_state(walk, state_from_operand(operand));
    } else if (kind == FT_LEFT_OUT && !walk->selection->raw) {
        charge_hooks(walk, hook_cost_of_left_out(walk->process->costs[ft_left_out_entry(code)],
                                                 ft_left_out_calls(code), 0));
    } else if (kind == FT_MARK && walk->observer->mark && current_fate(walk) != FRAME_OUTSIDE) {
        walk->observer->mark(walk->data, process_function(walk->process, operand), now_ns(walk));
    }
}

/* Frames last from one excerpt into the next, unless events are missing between the two. */
static void join_excerpt(Walk *walk, const Excerpt *excerpt) {
    if (excerpt->start_ticks > walk->now) {
        change_state(walk, FT_STATE_RUNNING);
        close_frames_above(walk, 0);
        walk->now = excerpt->start_ticks;
    }
    change_state(walk, excerpt->state);
    if (excerpt->continues)
        return;
    size_t kept = 0;
    while (kept < walk->frame_depth && kept < excerpt->frame_count &&
           g_array_index(walk->frames, Frame, kept).id == excerpt->frames[kept])
        kept++;
    close_frames_above(walk, kept);
    for (; kept < excerpt->frame_count; kept++)
        open_frame(walk, excerpt->frames[kept], true);
}

bool walk_thread(Walk *walk, const Thread *thread, Window window) {
    const TimelineObserver *observer = walk->observer;
    if (walk->process != thread->process)
        memset(walk->remembered, 0, sizeof walk->remembered);
    walk->process = thread->process;
    walk->clock = &thread->process->trace->clock;
    walk->now = 0;
    if (observer->thread_begin)
        observer->thread_begin(walk->data, &thread->info);

    excerpt_reader_start(&walk->reader, thread, chunks_for_window(thread->stream, window), window);
    bool done = false;
    for (Excerpt excerpt; !done && excerpt_reader_next(&walk->reader, &excerpt);) {
        walk->excerpt = &excerpt;
        join_excerpt(walk, &excerpt);
        for (Event event; excerpt_next_event(&excerpt, &event);) {
            advance(walk, event.ticks);
            take_event(walk, event.code);
        }
        advance(walk, excerpt.end_ticks);
        done = observer->done && observer->done(walk->data);
        if (walk->progress && ++walk->chunks_read < walk->chunk_count)
            walk->progress((double)walk->chunks_read / (double)walk->chunk_count);
    }
    change_state(walk, FT_STATE_RUNNING);
    close_frames_above(walk, 0);
    if (observer->thread_end)
        observer->thread_end(walk->data, &thread->info);
    return !done;
}
