#include "compare/digest.h"

#include "compare/library.h"
#include "sources/merge.h"

/* Warnings that carry figures differ from run to run, and would bury the rest. */
enum { MOST_WARNINGS = 5 };

static void clear_digest(void *run) {
    g_array_unref(((Digest *)run)->functions);
    g_array_unref(((Digest *)run)->helpers);
}

DigestSet *digest_set_new(void) {
    DigestSet *set = g_new(DigestSet, 1);
    *set = (DigestSet){.runs = g_array_new(false, false, sizeof(Digest)), .tree = profile_new()};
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

static GArray *list_helpers(const Profile *profile) {
    /* A tree of three levels: owner, near owner and helper. */
    g_autoptr(Profile) sums = profile_new();
    g_autofree const Function **owners = g_new0(const Function *, profile->nodes->len);
    g_autofree const Function **near_owners = g_new0(const Function *, profile->nodes->len);
    for (uint32_t i = 1; i < profile->nodes->len; i++) {
        const Node *node = profile_node(profile, i);
        Authorship authorship = authorship_of(node->function);
        owners[i] = authorship == CODE_OWN ? node->function : owners[node->parent];
        near_owners[i] = authorship == CODE_LIBRARY ? near_owners[node->parent] : node->function;
        if (authorship == CODE_OWN)
            continue;
        uint32_t place = profile_add_node(sums, PROFILE_ROOT, owners[i]);
        place =
            profile_add_node(sums, profile_add_node(sums, place, near_owners[i]), node->function);
        node_add_costs(profile_node(sums, place), node);
    }
    GArray *helpers = g_array_new(false, false, sizeof(HelperCost));
    for (uint32_t i = 1; i < sums->nodes->len; i++) {
        const Node *node = profile_node(sums, i), *above = profile_node(sums, node->parent);
        if (above->parent == PROFILE_ROOT)
            continue;
        HelperCost helper = {profile_node(sums, above->parent)->function,
                             above->function,
                             {.function = node->function,
                              .calls = node->calls,
                              .self_ns = node->self_ns,
                              .blocked_ns = node->blocked_ns,
                              .preempted_ns = node->preempted_ns,
                              .hooks_ns = node->hooks_ns}};
        g_array_append_val(helpers, helper);
    }
    return helpers;
}

/* A process that called exec has no exit either, but the next one with its pid carries on. */
static void count_unfinished(Digest *run, const Profile *profile) {
    g_autoptr(GHashTable) traced = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < profile->threads->len; i++) {
        const ThreadInfo *thread = profile->threads->pdata[i];
        if (thread->calls || (thread->entry && thread->entry->kind == FUNCTION_TRACED))
            g_hash_table_add(traced, (void *)thread->process);
    }
    g_autoptr(GHashTable) later = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = profile->processes->len; i-- > 0;) {
        const ProcessInfo *process = profile->processes->pdata[i];
        bool is_last =
            g_hash_table_add(later, g_strdup_printf("%u %s", process->pid, process->host));
        if (!g_hash_table_contains(traced, process))
            continue;
        run->processes += is_last;
        run->first_is_unfinished = is_last && process->pid && !process->exited;
        run->unfinished += run->first_is_unfinished;
    }
}

unsigned digest_set_add(DigestSet *set, const Profile *profile) {
    const ProcessInfo *first = profile->processes->len ? profile->processes->pdata[0] : NULL;
    Digest run = {.info = profile->run,
                  .host = g_intern_string(first ? first->host : ""),
                  .functions = g_array_copy(profile->functions),
                  .helpers = list_helpers(profile),
                  .total_ns = profile_node(profile, PROFILE_ROOT)->total_ns};
    run.info.command = g_intern_string(run.info.command);
    run.info.patch = g_intern_string(run.info.patch);
    run.info.filters = g_intern_string(run.info.filters);
    sum_functions(&run);
    count_unfinished(&run, profile);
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
