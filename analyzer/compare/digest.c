#include "compare/digest.h"

#include "sources/merge.h"

/* Warnings that carry figures differ from run to run, and would bury the rest. */
enum { MOST_WARNINGS = 5 };

static void clear_digest(void *run) {
    g_array_unref(((Digest *)run)->functions);
}

DigestSet *digest_set_new(void) {
    DigestSet *set = g_new(DigestSet, 1);
    *set = (DigestSet){g_array_new(false, false, sizeof(Digest)), profile_new()};
    g_array_set_clear_func(set->runs, clear_digest);
    return set;
}

void digest_set_free(DigestSet *set) {
    if (!set)
        return;
    g_array_unref(set->runs);
    profile_free(set->tree);
    g_free(set);
}

static void sum_functions(Digest *run) {
    for (guint i = 0; i < run->functions->len; i++) {
        const FunctionCost *cost = &g_array_index(run->functions, FunctionCost, i);
        run->preempted_ns += cost->preempted_ns;
        run->hooks_ns += cost->hooks_ns;
        run->calls += cost->calls;
    }
}

static void sum_threads(Digest *run, const GPtrArray *threads) {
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

unsigned digest_set_add(DigestSet *set, const Profile *profile) {
    const ProcessInfo *first = profile->processes->len ? profile->processes->pdata[0] : NULL;
    Digest run = {.info = profile->run,
                  .host = g_intern_string(first ? first->host : ""),
                  .functions = g_array_copy(profile->functions),
                  .total_ns = profile_node(profile, PROFILE_ROOT)->total_ns};
    run.info.command = g_intern_string(run.info.command);
    run.info.filters = g_intern_string(run.info.filters);
    sum_functions(&run);
    sum_threads(&run, profile->threads);

    guint place = set->runs->len;
    while (place &&
           digest_set_at(set, place - 1)->info.start_realtime_ns > run.info.start_realtime_ns)
        place--;
    g_array_insert_val(set->runs, place, run);

    profile_add(set->tree, profile);
    GPtrArray *warnings = set->tree->warnings;
    if (warnings->len < MOST_WARNINGS) {
        warnings_append(warnings, profile->warnings);
        warnings_drop_repeats(warnings);
        if (set->runs->len > 1)
            g_ptr_array_set_size(warnings, (int)MIN(warnings->len, MOST_WARNINGS));
    }
    return place;
}

static int64_t start_of(const DigestSet *set, unsigned index) {
    return digest_set_at(set, index)->info.start_realtime_ns;
}

bool digest_sets_alternate(DigestSet *const sets[SIDES]) {
    unsigned count = sets[BASE]->runs->len;
    if (count < 2 || count != sets[HEAD]->runs->len)
        return false;
    for (unsigned i = 1; i < count; i++)
        if (start_of(sets[BASE], i) <= start_of(sets[HEAD], i - 1) ||
            start_of(sets[HEAD], i) <= start_of(sets[BASE], i - 1))
            return false;
    return true;
}
