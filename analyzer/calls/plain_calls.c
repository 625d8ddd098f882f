#include "calls/plain_calls.h"

enum { MOST_LEVELS = 256, MOST_EVENTS = 1024 };

typedef struct {
    const Identity *identity;
    double caller_running_ticks; /* as in a Usage, when this call began */
    int64_t caller_callees_ns;
    uint32_t slot; /* after its enter */
    uint32_t ticks;
    FinishedCall *first_callee;
} PlainFrame;

/* These are counted in a loop of their own, which is much faster than waiting for each. */
typedef struct {
    Histogram *histogram;
    int64_t ns;
} Duration;

/* Times are counted from the first event, and stay within an epoch: no sum can overflow. */
typedef struct {
    size_t slot;
    const uint16_t *code;
    const uint32_t *long_step;
    uint64_t ticks;
    double running_ticks; /* with the next field, of the innermost frame */
    int64_t callees_ns;
    PlainFrame *end; /* of the frames */
    Duration *due_end;
    FinishedCall *finished_end;
} Progress;

/* False, with nothing changed, if the call is notable in any way. */
EACH_CALL bool count_plain_call(const Surveyor *surveyor, Progress *at, Histogram *durations,
                                int64_t ns) {
    if (!durations || ns >= surveyor->least_ns ||
        (surveyor->survey.wants_examples && !histogram_has_step_of(durations, ns)))
        return false;
    *at->due_end++ = (Duration){durations, ns};
    return true;
}

EACH_CALL bool leave(Surveyor *surveyor, Progress *at, double step, bool lists_callees) {
    const PlainFrame *frame = at->end - 1;
    const Identity *identity = frame->identity;
    FunctionState *state = identity->state;
    double running_ticks = at->running_ticks + step, debt_ticks = state->debt_ticks;
    if (G_UNLIKELY(identity->fates[FRAME_SHOWN] != FRAME_SHOWN)) {
        at->running_ticks = frame->caller_running_ticks + running_ticks;
    } else {
        running_ticks =
            settle_hook_debt(&debt_ticks, hook_cost_whole(identity->cost), running_ticks);
        int64_t total_ns =
            at->callees_ns + (int64_t)(running_ticks * surveyor->clock.ns_per_tick + 0.5);
        if (state->is_surveyed &&
            G_UNLIKELY(!count_plain_call(surveyor, at, state->durations, total_ns)))
            return false;
        if (lists_callees) {
            at->finished_end = frame->first_callee;
            *at->finished_end++ = (FinishedCall){state, total_ns};
        }
        state->debt_ticks = debt_ticks;
        at->running_ticks = frame->caller_running_ticks;
        at->callees_ns = total_ns;
    }
    at->callees_ns += frame->caller_callees_ns;
    at->end--;
    return true;
}

EACH_CALL bool enter(const Surveyor *surveyor, Progress *at, double step, uint64_t ticks,
                     bool lists_callees) {
    const Identity *identity = &surveyor->remembered[*at->code % REMEMBERED_IDS];
    if (G_UNLIKELY(identity->plain_key != identity_key(surveyor, *at->code)))
        return false;
    *at->end++ = (PlainFrame){identity,        at->running_ticks + (step - identity->cost.caller),
                              at->callees_ns,  (uint32_t)at->slot + 1,
                              (uint32_t)ticks, lists_callees ? at->finished_end : NULL};
    at->running_ticks = -identity->cost.callee;
    at->callees_ns = 0;
    at->code++;
    return true;
}

/* Returns whether more plain events may follow. */
EACH_CALL bool take_events(Surveyor *surveyor, const Events *events, Progress *progress,
                           PlainFrame *frames, uint64_t most_ticks, bool lists_callees) {
    Duration due[MOST_EVENTS];
    const unsigned shift = events->shift;
    Progress at = *progress;
    const size_t end = MIN(at.slot + MOST_EVENTS, events->count);
    for (at.due_end = due; at.slot < end; at.slot++) {
        const uint32_t *long_step = at.long_step;
        uint32_t step = events->steps[at.slot];
        if (G_UNLIKELY(step & STEP_IS_LONG))
            step = *long_step++;
        step <<= shift;
        uint64_t ticks = at.ticks + step;
        if (G_UNLIKELY(ticks >= most_ticks))
            break;
        if (events->flags[at.slot / 8] >> at.slot % 8 & 1) {
            if (G_UNLIKELY(at.end == frames + MOST_LEVELS ||
                           !enter(surveyor, &at, step, ticks, lists_callees)))
                break;
        } else if (G_UNLIKELY(at.end == frames || !leave(surveyor, &at, step, lists_callees))) {
            break;
        }
        at.ticks = ticks;
        at.long_step = long_step;
    }
    for (const Duration *duration = due; duration < at.due_end; duration++)
        histogram_add(duration->histogram, duration->ns);
    *progress = at;
    progress->due_end = NULL;
    return at.slot == end && end < events->count;
}

/* The loop is compiled twice, as it is short of registers. */
static __attribute__((noinline)) bool take_batch(Surveyor *surveyor, const Events *events,
                                                 Progress *at, PlainFrame *frames,
                                                 uint64_t most_ticks) {
    return surveyor->finished ? take_events(surveyor, events, at, frames, most_ticks, true)
                              : take_events(surveyor, events, at, frames, most_ticks, false);
}

static void move_to(Surveyor *surveyor, Moment start, uint64_t slots, uint64_t ticks) {
    surveyor->now.ticks = start.ticks + ticks;
    surveyor->now.position = start.position + slots;
    surveyor->now.events = start.events + slots;
}

/* Adds the calls up to `end` to the callees of the top frame, and returns `end`. */
static const FinishedCall *list_callees(Surveyor *surveyor, const FinishedCall *call,
                                        const FinishedCall *end) {
    for (; call != end && surveyor->top->list != NO_LIST; call++)
        add_callee(surveyor, surveyor->top->list, call->state, 1, call->total_ns);
    return end;
}

void take_plain_calls(Surveyor *surveyor, Excerpt *excerpt) {
    EventCursor *cursor = &excerpt->cursor;
    const Moment start = surveyor->now;
    if (surveyor->state != FT_STATE_RUNNING || surveyor->top->fate == FRAME_OUTSIDE ||
        cursor->reading != start.ticks || cursor->now != start.ticks ||
        start.ticks > excerpt->end_ticks)
        return;
    PlainFrame frames[MOST_LEVELS];
    Progress at = {cursor->slot, cursor->code, cursor->long_step, .end = frames,
                   .finished_end = surveyor->finished};
    uint64_t most_ticks = MIN(excerpt->end_ticks, start.ticks | UINT32_MAX) - start.ticks;
    while (take_batch(surveyor, cursor->events, &at, frames, most_ticks))
        continue;
    const FinishedCall *callee = surveyor->finished;
    for (const PlainFrame *frame = frames; frame < at.end; frame++) {
        callee = list_callees(surveyor, callee, frame->first_callee);
        add_usage(&surveyor->top->usage,
                  (Usage){frame->caller_running_ticks, 0, frame->caller_callees_ns});
        move_to(surveyor, start, frame->slot - cursor->slot, frame->ticks);
        open_frame(surveyor, (uint32_t)frame->identity->key, true)->resumed = false;
    }
    list_callees(surveyor, callee, at.finished_end);
    add_usage(&surveyor->top->usage, (Usage){at.running_ticks, 0, at.callees_ns});
    move_to(surveyor, start, at.slot - cursor->slot, at.ticks);
    cursor->slot = (uint32_t)at.slot;
    cursor->code = at.code;
    cursor->long_step = at.long_step;
    cursor->reading = cursor->now = surveyor->now.ticks;
}
