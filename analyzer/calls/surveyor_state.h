/* A surveyor's stack of open frames, which surveyor.c feeds with events and notes. The functions
 * for each call are inline: they can be most of a survey's time. Times follow the rules of walk.c.
 */
#ifndef CALLS_SURVEYOR_STATE_H
#define CALLS_SURVEYOR_STATE_H

#include "calls/excerpt.h"
#include "calls/frame_filter.h"
#include "calls/survey.h"

enum { REMEMBERED_IDS = 8192, NO_LIST = G_MAXINT };

typedef struct {
    const Function *function;
    bool is_surveyed;
    uint32_t leg; /* to which the debt belongs */
    double debt_ticks;
    uint32_t shown_frames; /* kept only to fold recursion */
    guint place;           /* among the `callees`, in the innermost list that has it */
    Histogram *durations;  /* or NULL */
} FunctionState;

/* What a function id stands for. */
typedef struct {
    uint64_t key;
    uint64_t plain_key; /* the same if plain_calls.c may take its calls, or 0 */
    FunctionState *state;
    HookCost cost;
    uint8_t fates[FRAME_SHOWN + 1]; /* by the fate of its caller */
} Identity;

/* A place among a thread's events, with the sums since the start of the leg; in the joiner, since
 * that of the survey. */
typedef struct {
    uint64_t ticks;
    uint64_t position;
    uint64_t events;
    uint64_t blocked_ticks;
    uint64_t preempted_ticks;
} Moment;

/* A hidden frame hands this to its caller. */
typedef struct {
    double running_ticks; /* less the hooks' cost, so it may be negative */
    double paused_ticks;
    int64_t callees_ns;
} Usage;

typedef struct {
    Usage usage;
    FunctionState *state;
    double hook_ticks;
    uint32_t id;
    uint32_t shown_depth; /* the number of shown frames, up to and with this one */
    guint list;           /* where the callees of the nearest shown frame start, or NO_LIST */
    uint8_t fate;
    bool resumed;
    bool inherited; /* open at the start of the leg */
    bool is_surveyed;
    Moment start; /* only if it is surveyed, like the next */
    Values *values;
} Frame;

typedef struct {
    Callee sums;
    FunctionState *state;
    guint outer_place; /* the function's `place` before this list had it */
} ListedCallee;

typedef struct {
    FunctionState *state;
    int64_t total_ns;
} FinishedCall;

typedef struct {
    const Survey *survey;
    const Selection *selection;
    const FrameFilter *filter;
    GMutex naming; /* looking a function up may add one */
} SurveyPlan;

typedef struct Surveyor {
    SurveyPlan *plan;
    Survey survey;
    bool folds_recursion;
    void *part;
    int64_t least_ns; /* that the part still wants */
    const Thread *thread;
    TraceClock clock;
    uint32_t leg;
    struct LegNotes *notes; /* NULL in the joiner */
    Moment now;
    FtState state;
    Frame *frames; /* the first stands for the outside, and never closes */
    Frame *top;
    Frame *last_frame;
    GArray *callees; /* ListedCallees: a list for each surveyed frame, the innermost last */
    /* For plain_calls.c, if callees are wanted: the calls that its open frames have made. */
    FinishedCall *finished;
    GHashTable *function_states;
    Identity remembered[REMEMBERED_IDS];
} Surveyor;

Surveyor *surveyor_new(SurveyPlan *plan, void *part);

/* Adds its histograms to `durations`, frees it and returns its part. */
void *surveyor_finish(Surveyor *surveyor, GHashTable *durations);

void surveyor_identify(Surveyor *surveyor, uint32_t id, Identity *identity);
FunctionState *surveyor_state_of(Surveyor *surveyor, const Function *function);
void surveyor_grow(Surveyor *surveyor);
void surveyor_visit(Surveyor *surveyor, const Frame *frame, int64_t self_ns, int64_t total_ns,
                    bool unfinished);

#define EACH_CALL static inline __attribute__((always_inline))

EACH_CALL uint64_t identity_key(const Surveyor *surveyor, uint32_t id) {
    return (uint64_t)surveyor->leg << 32 | id;
}

EACH_CALL void add_usage(Usage *sum, Usage part) {
    sum->running_ticks += part.running_ticks;
    sum->paused_ticks += part.paused_ticks;
    sum->callees_ns = MIN(sum->callees_ns + part.callees_ns, MAX_NS);
}

EACH_CALL void add_callee(Surveyor *surveyor, guint list, FunctionState *state, uint64_t calls,
                          int64_t ns) {
    GArray *callees = surveyor->callees;
    if (state->place < list || state->place >= callees->len) {
        ListedCallee callee = {{.function = state->function}, state, state->place};
        state->place = callees->len;
        g_array_append_val(callees, callee);
    }
    Callee *sums = &g_array_index(callees, ListedCallee, state->place).sums;
    sums->calls += calls;
    sums->total_ns = MIN(sums->total_ns + ns, MAX_NS);
}

EACH_CALL void drop_callees(Surveyor *surveyor, guint list) {
    for (GArray *callees = surveyor->callees; callees->len > list;) {
        const ListedCallee *callee = &g_array_index(callees, ListedCallee, --callees->len);
        callee->state->place = callee->outer_place;
    }
}

EACH_CALL Frame *open_frame(Surveyor *surveyor, uint32_t id, bool resumed) {
    Identity *identity = &surveyor->remembered[id % REMEMBERED_IDS];
    if (G_UNLIKELY(identity->key != identity_key(surveyor, id)))
        surveyor_identify(surveyor, id, identity);
    if (G_UNLIKELY(surveyor->top == surveyor->last_frame))
        surveyor_grow(surveyor);
    Frame *caller = surveyor->top, *frame = ++surveyor->top;
    FunctionState *state = identity->state;
    FrameFate fate = identity->fates[caller->fate];
    if (G_UNLIKELY(surveyor->folds_recursion) && fate == FRAME_SHOWN) {
        fate = state->shown_frames ? FRAME_HIDDEN : FRAME_SHOWN;
        state->shown_frames = 1;
    }
    bool is_shown = fate == FRAME_SHOWN, is_surveyed = is_shown && state->is_surveyed;
    caller->usage.running_ticks -= resumed ? 0 : identity->cost.caller;
    frame->usage = (Usage){.running_ticks = resumed ? 0 : -identity->cost.callee};
    frame->state = state;
    frame->hook_ticks = hook_cost_whole(identity->cost);
    frame->id = id;
    frame->shown_depth = caller->shown_depth + is_shown;
    frame->list = is_shown ? NO_LIST : caller->list;
    frame->fate = (uint8_t)fate;
    frame->resumed = resumed;
    frame->inherited = false;
    frame->is_surveyed = is_surveyed;
    if (is_surveyed) {
        frame->start = surveyor->now;
        frame->values = NULL;
        if (surveyor->survey.wants_callees)
            frame->list = surveyor->callees->len;
    }
    return frame;
}

/* Takes the top frame off the stack. It stays readable until the next one opens. */
EACH_CALL const Frame *pop_frame(Surveyor *surveyor) {
    const Frame *frame = surveyor->top--;
    if (G_UNLIKELY(surveyor->folds_recursion) && frame->fate == FRAME_SHOWN)
        frame->state->shown_frames = 0;
    return frame;
}

EACH_CALL void count_call(Surveyor *surveyor, const Frame *frame, int64_t self_ns, int64_t total_ns,
                          bool unfinished) {
    const Survey *survey = &surveyor->survey;
    FunctionState *state = frame->state;
    if (G_UNLIKELY(frame->resumed) && !survey->wants_resumed)
        return;
    if (G_UNLIKELY(!state->durations))
        state->durations = histogram_new();
    bool is_example = histogram_add(state->durations, total_ns) && survey->wants_examples;
    if (G_UNLIKELY(is_example || total_ns >= surveyor->least_ns ||
                   (survey->wants_large &&
                    surveyor->now.events - frame->start.events > LARGE_CALL_EVENTS)))
        surveyor_visit(surveyor, frame, self_ns, total_ns, unfinished);
}

/* Not for an inherited frame. */
EACH_CALL void close_frame(Surveyor *surveyor, bool unfinished) {
    const Frame *frame = pop_frame(surveyor);
    Frame *caller = surveyor->top;
    if (G_UNLIKELY(frame->fate != FRAME_SHOWN)) {
        add_usage(&caller->usage, frame->usage);
        return;
    }
    double running_ticks =
        settle_hook_debt(&frame->state->debt_ticks, frame->hook_ticks, frame->usage.running_ticks);
    int64_t self_ns =
        trace_clock_duration(&surveyor->clock, running_ticks + frame->usage.paused_ticks);
    int64_t total_ns = MIN(self_ns + frame->usage.callees_ns, MAX_NS);
    caller->usage.callees_ns = MIN(caller->usage.callees_ns + total_ns, MAX_NS);
    if (frame->is_surveyed) {
        count_call(surveyor, frame, self_ns, total_ns, unfinished);
        drop_callees(surveyor, frame->list);
        if (G_UNLIKELY(frame->values))
            values_unref(frame->values);
    }
    if (caller->list != NO_LIST)
        add_callee(surveyor, caller->list, frame->state, !frame->resumed, total_ns);
}

#endif
