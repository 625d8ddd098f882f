#include "output/views/replay_survey.h"

enum { LONGEST_CALLS = 1 << 12 };

static int compare_durations(const void *left, const void *right) {
    const Call *a = &((const ThreadCall *)left)->call, *b = &((const ThreadCall *)right)->call;
    return (a->total_ns < b->total_ns) - (a->total_ns > b->total_ns);
}

/* `ranks` has the place of each thread's key in a walk. */
static int compare_starts(const void *left, const void *right, void *ranks) {
    const ThreadCall *a = left, *b = right;
    if (a->thread != b->thread)
        return GPOINTER_TO_INT(g_hash_table_lookup(ranks, GUINT_TO_POINTER(a->thread->key))) -
               GPOINTER_TO_INT(g_hash_table_lookup(ranks, GUINT_TO_POINTER(b->thread->key)));
    if (a->call.position != b->call.position)
        return a->call.position < b->call.position ? -1 : 1;
    return (a->call.depth > b->call.depth) - (a->call.depth < b->call.depth);
}

static void clear_call(void *call) {
    values_unref(((ThreadCall *)call)->call.values);
}

static GArray *new_calls(void) {
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(ThreadCall));
    g_array_set_clear_func(calls, clear_call);
    return calls;
}

static void add_calls(GArray *list, const void *calls, guint count) {
    for (guint i = 0; i < count; i++)
        values_ref(((const ThreadCall *)calls)[i].call.values);
    g_array_append_vals(list, calls, count);
}

static void *begin_part(G_GNUC_UNUSED void *whole) {
    ReplaySurvey *part = g_new0(ReplaySurvey, 1);
    part->large_calls = new_calls();
    part->longest_calls = new_calls();
    return part;
}

static int64_t visit(void *data, const SurveyedCall *found) {
    ReplaySurvey *part = data;
    GArray *longest = part->longest_calls;
    ThreadCall call = {found->call, found->thread};
    if (found->events > LARGE_CALL_EVENTS)
        add_calls(part->large_calls, &call, 1);
    if (call.call.total_ns >= part->least_ns)
        add_calls(longest, &call, 1);
    if (longest->len == 2 * LONGEST_CALLS) {
        g_array_sort(longest, compare_durations);
        part->least_ns = g_array_index(longest, ThreadCall, LONGEST_CALLS).call.total_ns + 1;
        g_array_set_size(longest, LONGEST_CALLS);
    }
    return part->least_ns;
}

static void end_part(void *data, void *finished) {
    ReplaySurvey *whole = data;
    g_autoptr(ReplaySurvey) part = finished;
    add_calls(whole->large_calls, part->large_calls->data, part->large_calls->len);
    add_calls(whole->longest_calls, part->longest_calls->data, part->longest_calls->len);
    whole->least_ns = MAX(whole->least_ns, part->least_ns);
}

ReplaySurvey *replay_survey_new(const Report *report, GError **error) {
    static const Survey plan = {.wants_resumed = true,
                                .wants_large = true,
                                .begin = begin_part,
                                .visit = visit,
                                .end = end_part};
    g_autoptr(ReplaySurvey) survey = begin_part(NULL);
    g_autoptr(GHashTable) durations =
        profiler_survey(report->profiler, report->selection, &plan, survey, error);
    if (!durations)
        return NULL;
    survey->report = report;
    survey->durations = histogram_merge_all(durations);

    const GPtrArray *threads = report->profile->threads;
    g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < threads->len; i++)
        g_hash_table_insert(ranks, GUINT_TO_POINTER(((const ThreadInfo *)threads->pdata[i])->key),
                            GUINT_TO_POINTER(i));
    g_array_sort_with_data(survey->large_calls, compare_starts, ranks);
    g_array_sort_with_data(survey->longest_calls, compare_starts, ranks);
    return g_steal_pointer(&survey);
}

void replay_survey_free(ReplaySurvey *survey) {
    histogram_free(survey->durations);
    g_array_unref(survey->large_calls);
    g_array_unref(survey->longest_calls);
    g_free(survey);
}

int64_t replay_survey_duration_of_longest(const ReplaySurvey *survey, size_t count) {
    if (survey->durations->count <= count)
        return 0;
    return histogram_quantile(survey->durations,
                              1 - (double)count / (double)survey->durations->count);
}

static void leave_above(GArray *stack, guint depth, const TimelineObserver *observer, void *data) {
    for (; stack->len > depth; stack->len--)
        observer->leave(data, &g_array_index(stack, Call, stack->len - 1));
}

/* No call is longer than its caller, so those that reach a time make a timeline of their own. */
void replay_survey_walk(const ReplaySurvey *survey, int64_t min_time_ns,
                        const TimelineObserver *observer, void *data) {
    const GArray *calls = survey->longest_calls;
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(Call));
    for (guint i = 0; i < calls->len && !observer->done(data); i++) {
        const ThreadCall *next = &g_array_index(calls, ThreadCall, i);
        if (i == 0 || next[-1].thread != next->thread)
            observer->thread_begin(data, next->thread);
        if (next->call.total_ns >= min_time_ns) {
            leave_above(stack, next->call.depth, observer, data);
            g_array_append_val(stack, next->call);
            observer->enter(data, &g_array_index(stack, Call, stack->len - 1));
        }
        if (i + 1 == calls->len || next[1].thread != next->thread) {
            leave_above(stack, 0, observer, data);
            observer->thread_end(data, next->thread);
        }
    }
}
