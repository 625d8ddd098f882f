#include "compare/runs.h"

#include "compare/merge.h"

/* Warnings that carry figures differ from run to run, and would bury the rest. */
enum { MOST_WARNINGS = 5 };

static void clear_run(void *run) {
    g_array_unref(((Run *)run)->functions);
}

RunSet *run_set_new(void) {
    RunSet *set = g_new(RunSet, 1);
    *set = (RunSet){g_array_new(false, false, sizeof(Run)), profile_new()};
    g_array_set_clear_func(set->runs, clear_run);
    return set;
}

void run_set_free(RunSet *set) {
    if (!set)
        return;
    g_array_unref(set->runs);
    profile_free(set->tree);
    g_free(set);
}

static void sum_functions(Run *run) {
    for (guint i = 0; i < run->functions->len; i++) {
        const FunctionCost *cost = &g_array_index(run->functions, FunctionCost, i);
        run->preempted_ns += cost->preempted_ns;
        run->hooks_ns += cost->hooks_ns;
        run->calls += cost->calls;
    }
}

static void sum_threads(Run *run, const GPtrArray *threads) {
    bool knows_cpu = true;
    for (guint i = 0; i < threads->len; i++) {
        const ThreadInfo *thread = threads->pdata[i];
        if (thread->total_ns == 0)
            continue;
        run->threads += MAX(thread->merged, 1);
        run->cpu_ns += thread->cpu_ns;
        knows_cpu &= thread->cpu_ns >= 0;
        run->knows_waiting |= thread->preempted_ns >= 0;
    }
    if (!knows_cpu || !run->threads)
        run->cpu_ns = -1;
}

unsigned run_set_add(RunSet *set, const Profile *profile) {
    const ProcessInfo *first = profile->processes->len ? profile->processes->pdata[0] : NULL;
    Run run = {.info = profile->run,
               .host = g_intern_string(first ? first->host : ""),
               .functions = g_array_copy(profile->functions),
               .total_ns = profile_node(profile, PROFILE_ROOT)->total_ns};
    run.info.command = g_intern_string(run.info.command);
    run.info.filters = g_intern_string(run.info.filters);
    sum_functions(&run);
    sum_threads(&run, profile->threads);

    guint place = set->runs->len;
    while (place && run_set_at(set, place - 1)->info.start_realtime_ns > run.info.start_realtime_ns)
        place--;
    g_array_insert_val(set->runs, place, run);

    profile_add(set->tree, profile);
    bool is_first = set->runs->len == 1;
    for (guint i = 0; i < profile->warnings->len; i++)
        if (is_first || set->tree->warnings->len < MOST_WARNINGS)
            warnings_add(set->tree->warnings, "%s", (const char *)profile->warnings->pdata[i]);
    return place;
}

static int64_t start_of(const RunSet *set, unsigned index) {
    return run_set_at(set, index)->info.start_realtime_ns;
}

bool run_sets_alternate(RunSet *const sets[SIDES]) {
    unsigned count = sets[BASE]->runs->len;
    if (count < 2 || count != sets[HEAD]->runs->len)
        return false;
    for (unsigned i = 1; i < count; i++)
        if (start_of(sets[BASE], i) <= start_of(sets[HEAD], i - 1) ||
            start_of(sets[HEAD], i) <= start_of(sets[BASE], i - 1))
            return false;
    return true;
}
