#include "calls/surveyor.h"

#include "calls/plain_calls.h"
#include "calls/value_events.h"

/* What a leg saw of a frame that reaches outside it. */
typedef struct {
    uint32_t id;
    bool inherited;
    bool resumed;
    bool unfinished;
    Usage usage;
    Moment moment; /* when it closed or, if it is new and still open, when it opened */
    guint first_callee, callees_end;
    Values *values;
} Note;

typedef struct LegNotes {
    uint64_t start_ticks;
    uint64_t start_position;
    GArray *inherited; /* ids */
    GArray *closed;    /* Notes of inherited frames, innermost first, like the next */
    GArray *open;      /* at the end: the new ones, and the innermost that was inherited */
    GArray *callees;
    Moment end;
} LegNotes;

static size_t depth_of(const Surveyor *surveyor) {
    return (size_t)(surveyor->top - surveyor->frames);
}

static void note_frame(Surveyor *surveyor, GArray *list, Moment moment, bool unfinished) {
    const Frame *frame = pop_frame(surveyor);
    GArray *callees = surveyor->notes->callees;
    Note note = {frame->id,
                 frame->inherited,
                 frame->resumed,
                 unfinished,
                 frame->usage,
                 moment,
                 callees->len,
                 0,
                 frame->is_surveyed ? frame->values : NULL};
    for (guint i = frame->list; i < surveyor->callees->len; i++)
        g_array_append_val(callees, g_array_index(surveyor->callees, ListedCallee, i).sums);
    drop_callees(surveyor, frame->list);
    note.callees_end = callees->len;
    g_array_append_val(list, note);
}

static void end_frame(Surveyor *surveyor, bool unfinished) {
    if (surveyor->top->inherited)
        note_frame(surveyor, surveyor->notes->closed, surveyor->now, unfinished);
    else
        close_frame(surveyor, unfinished);
}

static void end_frames_above(Surveyor *surveyor, size_t depth) {
    while (depth_of(surveyor) > depth)
        end_frame(surveyor, true);
}

/* Frames last from one excerpt into the next, unless events are missing between the two. */
static void cross_gap(Surveyor *surveyor, uint64_t start_ticks) {
    if (start_ticks > surveyor->now.ticks) {
        end_frames_above(surveyor, 0);
        surveyor->now.ticks = start_ticks;
    }
}

static void match_frames(Surveyor *surveyor, const uint32_t *ids, size_t count, uint64_t position) {
    size_t kept = 0;
    while (kept < depth_of(surveyor) && kept < count && surveyor->frames[kept + 1].id == ids[kept])
        kept++;
    end_frames_above(surveyor, kept);
    surveyor->now.position = position;
    for (; kept < count; kept++)
        open_frame(surveyor, ids[kept], true);
}

static void start_leg(Surveyor *surveyor, const Leg *leg) {
    surveyor->thread = leg->thread;
    surveyor->clock = leg->thread->process->trace->clock;
    surveyor->leg++;
}

/* ---- Reading ---- */

static void advance(Surveyor *surveyor, uint64_t ticks) {
    const Selection *selection = surveyor->plan->selection;
    Moment *now = &surveyor->now;
    FtState state = surveyor->state;
    uint64_t elapsed = ticks > now->ticks ? ticks - now->ticks : 0;
    now->ticks += elapsed;
    now->blocked_ticks += state == FT_STATE_BLOCKED ? elapsed : 0;
    now->preempted_ticks += state == FT_STATE_PREEMPTED ? elapsed : 0;
    if (state == FT_STATE_RUNNING)
        surveyor->top->usage.running_ticks += (double)elapsed;
    else if (selection_counts_pause(selection, state))
        surveyor->top->usage.paused_ticks += (double)elapsed;
}

static void take_event(Surveyor *surveyor, uint32_t code, const EventCursor *cursor) {
    FtEventKind kind = ft_code_kind(code);
    FrameChange change = frame_change(code);
    if (closes_frame(change)) {
        if (frame_can_close(surveyor->top->id))
            end_frame(surveyor, change == FRAME_LEFT);
    } else if (opens_frame(change)) {
        open_frame(surveyor, frame_id(code), change == FRAME_RESUMED);
    } else if (kind == FT_VALUE && surveyor->top->is_surveyed && surveyor->survey.visit) {
        value_event_add(&surveyor->top->values, surveyor->thread->process, surveyor->top->id, code,
                        cursor);
    } else if (kind == FT_STATE) {
        surveyor->state = state_from_operand(code & FT_OPERAND_MASK);
    } else if (kind == FT_LEFT_OUT && !surveyor->plan->selection->raw) {
        surveyor->top->usage.running_ticks -= hook_cost_of_left_out(
            surveyor->thread->process->costs[ft_left_out_entry(code)], ft_left_out_calls(code), 0);
    }
}

static void take_excerpt(Surveyor *surveyor, Excerpt *excerpt) {
    surveyor->state = excerpt->state;
    for (Event event; excerpt_next_event(excerpt, &event);) {
        advance(surveyor, event.ticks);
        surveyor->now.position = excerpt_position(excerpt);
        surveyor->now.events++;
        take_event(surveyor, event.code, &excerpt->cursor);
        FtEventKind kind = ft_code_kind(event.code);
        if (kind != FT_VALUE && kind != FT_VALUE_PART) /* these come in runs */
            take_plain_calls(surveyor, excerpt);
    }
    advance(surveyor, excerpt->end_ticks);
    surveyor->now.position = excerpt->chunk_position + END_OF_CHUNK;
}

static void inherit_frames(Surveyor *surveyor, const Excerpt *first) {
    LegNotes *notes = surveyor->notes = g_new(LegNotes, 1);
    *notes = (LegNotes){.start_ticks = first->start_ticks,
                        .start_position = excerpt_position(first),
                        .inherited = g_array_new(false, false, sizeof(uint32_t)),
                        .closed = g_array_new(false, false, sizeof(Note)),
                        .open = g_array_new(false, false, sizeof(Note)),
                        .callees = g_array_new(false, false, sizeof(Callee))};
    g_array_append_vals(notes->inherited, first->frames, (guint)first->frame_count);
    for (size_t i = 0; i < first->frame_count; i++)
        open_frame(surveyor, first->frames[i], true)->inherited = true;
    surveyor->now = (Moment){.ticks = first->start_ticks};
}

void surveyor_read(Surveyor *surveyor, ExcerptReader *reader, Leg *leg) {
    Excerpt excerpt;
    excerpt_reader_start(reader, leg->thread, leg->chunks, leg->window);
    if (!excerpt_reader_next(reader, &excerpt))
        return;
    start_leg(surveyor, leg);
    inherit_frames(surveyor, &excerpt);
    take_excerpt(surveyor, &excerpt);
    while (excerpt_reader_next(reader, &excerpt)) {
        cross_gap(surveyor, excerpt.start_ticks);
        if (!excerpt.continues)
            match_frames(surveyor, excerpt.frames, excerpt.frame_count, excerpt_position(&excerpt));
        take_excerpt(surveyor, &excerpt);
    }

    LegNotes *notes = leg->notes = surveyor->notes;
    notes->end = surveyor->now;
    for (bool inherited = false; depth_of(surveyor) && !inherited;) {
        const Frame *top = surveyor->top;
        inherited = top->inherited;
        note_frame(surveyor, notes->open, top->is_surveyed ? top->start : notes->end, true);
    }
    while (depth_of(surveyor))
        pop_frame(surveyor);
}

/* ---- Joining ---- */

static Moment moment_after(Moment start, Moment within_leg) {
    within_leg.events += start.events;
    within_leg.blocked_ticks += start.blocked_ticks;
    within_leg.preempted_ticks += start.preempted_ticks;
    return within_leg;
}

static void add_note(Surveyor *surveyor, const LegNotes *notes, const Note *note) {
    Frame *top = surveyor->top;
    add_usage(&top->usage, note->usage);
    if (top->is_surveyed)
        values_merge(&top->values, note->values);
    else
        values_unref(note->values);
    for (guint i = note->first_callee; i < note->callees_end; i++) {
        const Callee *callee = &g_array_index(notes->callees, Callee, i);
        add_callee(surveyor, top->list, surveyor_state_of(surveyor, callee->function),
                   callee->calls, callee->total_ns);
    }
}

/* The leg has charged the hooks' cost already. */
static void adopt_frame(Surveyor *surveyor, const Note *note, Moment start) {
    Frame *frame = open_frame(surveyor, note->id, true);
    frame->resumed = note->resumed;
    frame->start = start;
}

static void join_notes(Surveyor *surveyor, const LegNotes *notes) {
    cross_gap(surveyor, notes->start_ticks);
    match_frames(surveyor, (const uint32_t *)notes->inherited->data, notes->inherited->len,
                 notes->start_position);
    const Moment start = surveyor->now;
    for (guint i = 0; i < notes->closed->len; i++) {
        const Note *note = &g_array_index(notes->closed, Note, i);
        add_note(surveyor, notes, note);
        surveyor->now = moment_after(start, note->moment);
        end_frame(surveyor, note->unfinished);
    }
    for (guint i = notes->open->len; i-- > 0;) {
        const Note *note = &g_array_index(notes->open, Note, i);
        if (!note->inherited)
            adopt_frame(surveyor, note, moment_after(start, note->moment));
        add_note(surveyor, notes, note);
    }
    surveyor->now = moment_after(start, notes->end);
}

void surveyor_join(Surveyor *surveyor, Leg *leg) {
    if (surveyor->thread != leg->thread) {
        start_leg(surveyor, leg);
        surveyor->now.ticks = 0;
    }
    g_autofree LegNotes *notes = g_steal_pointer(&leg->notes);
    if (notes) {
        join_notes(surveyor, notes);
        g_array_unref(notes->inherited);
        g_array_unref(notes->closed);
        g_array_unref(notes->open);
        g_array_unref(notes->callees);
    }
    if (leg->ends_thread)
        end_frames_above(surveyor, 0);
}
