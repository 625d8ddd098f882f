#include "calls/surveyor_state.h"

enum { FIRST_FRAMES = 64 };

Surveyor *surveyor_new(SurveyPlan *plan, void *part) {
    Surveyor *surveyor = g_new0(Surveyor, 1);
    surveyor->plan = plan;
    surveyor->survey = *plan->survey;
    surveyor->folds_recursion = plan->selection->fold_recursion;
    surveyor->part = part;
    surveyor->least_ns = plan->survey->visit ? 0 : INT64_MAX;
    surveyor->top = surveyor->frames = g_new(Frame, FIRST_FRAMES);
    surveyor->last_frame = surveyor->frames + FIRST_FRAMES - 1;
    *surveyor->top =
        (Frame){.id = LOST_FRAMES, .list = NO_LIST, .fate = frame_filter_start(plan->filter)};
    surveyor->callees = g_array_new(false, false, sizeof(ListedCallee));
    if (plan->survey->wants_callees)
        surveyor->finished = g_new(FinishedCall, FT_MAX_SLOTS / 2);
    surveyor->function_states = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return surveyor;
}

void *surveyor_finish(Surveyor *surveyor, GHashTable *durations) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, surveyor->function_states);
    for (void *function, *value; g_hash_table_iter_next(&each, &function, &value);) {
        Histogram *own = ((FunctionState *)value)->durations;
        Histogram *sum = g_hash_table_lookup(durations, function);
        if (own && sum) {
            histogram_merge(sum, own);
            histogram_free(own);
        } else if (own) {
            g_hash_table_insert(durations, function, own);
        }
    }
    void *part = surveyor->part;
    g_hash_table_unref(surveyor->function_states);
    g_array_unref(surveyor->callees);
    g_free(surveyor->finished);
    g_free(surveyor->frames);
    g_free(surveyor);
    return part;
}

void surveyor_grow(Surveyor *surveyor) {
    size_t count = (size_t)(surveyor->top - surveyor->frames) + 1;
    surveyor->frames = g_renew(Frame, surveyor->frames, 2 * count);
    surveyor->top = surveyor->frames + count - 1;
    surveyor->last_frame = surveyor->top + count;
}

FunctionState *surveyor_state_of(Surveyor *surveyor, const Function *function) {
    FunctionState *state = g_hash_table_lookup(surveyor->function_states, function);
    if (!state) {
        GHashTable *surveyed = surveyor->survey.functions;
        state = g_new(FunctionState, 1);
        *state = (FunctionState){.function = function, .place = NO_LIST};
        state->is_surveyed = !surveyed || g_hash_table_contains(surveyed, function);
        g_hash_table_insert(surveyor->function_states, (void *)function, state);
    }
    if (state->leg != surveyor->leg)
        state->debt_ticks = 0;
    state->leg = surveyor->leg;
    return state;
}

void surveyor_identify(Surveyor *surveyor, uint32_t id, Identity *identity) {
    SurveyPlan *plan = surveyor->plan;
    const Process *process = surveyor->thread->process;
    g_mutex_lock(&plan->naming);
    const Function *function = process_function(process, id);
    g_mutex_unlock(&plan->naming);
    *identity = (Identity){.key = identity_key(surveyor, id),
                           .state = surveyor_state_of(surveyor, function)};
    if (!plan->selection->raw)
        identity->cost = process_call_cost(process, id);
    for (FrameFate caller = frame_filter_start(plan->filter); caller <= FRAME_SHOWN; caller++)
        identity->fates[caller] = (uint8_t)frame_filter_decide(plan->filter, caller, function);
    if (id != FT_WIDE_CODE && !surveyor->folds_recursion)
        identity->plain_key = identity->key;
}

void surveyor_visit(Surveyor *surveyor, const Frame *frame, int64_t self_ns, int64_t total_ns,
                    bool unfinished) {
    const TraceClock *clock = &surveyor->clock;
    const Moment *start = &frame->start, *end = &surveyor->now;
    const ThreadInfo *thread = &surveyor->thread->info;
    SurveyedCall call = {.call = {.function = frame->state->function,
                                  .depth = frame->shown_depth - 1,
                                  .resumed = frame->resumed,
                                  .position = start->position,
                                  .start_ns = trace_clock_time(clock, start->ticks),
                                  .values = frame->values,
                                  .end_ns = trace_clock_time(clock, end->ticks),
                                  .total_ns = total_ns,
                                  .self_ns = self_ns,
                                  .unfinished = unfinished},
                         .thread = thread,
                         .id = {thread->key, start->position, end->position},
                         .blocked_ns = trace_clock_duration(
                             clock, (double)(end->blocked_ticks - start->blocked_ticks)),
                         .preempted_ns = trace_clock_duration(
                             clock, (double)(end->preempted_ticks - start->preempted_ticks)),
                         .events = end->events - start->events,
                         .surveyor = surveyor};
    surveyor->least_ns = surveyor->survey.visit(surveyor->part, &call);
}

/* During a visit, the call's frame lies just above the top. */
GPtrArray *surveyed_call_stack(const SurveyedCall *call, guint most) {
    guint count = MIN(call->call.depth + 1, most);
    GPtrArray *stack = g_ptr_array_new();
    g_ptr_array_set_size(stack, (int)count);
    for (const Frame *frame = call->surveyor->top + 1; count; frame--)
        if (frame->fate == FRAME_SHOWN)
            stack->pdata[--count] = (void *)frame->state->function;
    return stack;
}

GArray *surveyed_call_callees(const SurveyedCall *call) {
    const GArray *listed = call->surveyor->callees;
    GArray *callees = g_array_new(false, false, sizeof(Callee));
    for (guint i = call->surveyor->top[1].list; i < listed->len; i++)
        g_array_append_val(callees, g_array_index(listed, ListedCallee, i).sums);
    return callees;
}
