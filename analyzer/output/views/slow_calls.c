#include "output/views/slow_calls.h"

#include <math.h>

#include "output/views/view.h"

/* The innermost; copying all would be quadratic in a deep recursion. */
enum { KEPT_FRAMES = 256 };

typedef struct {
    size_t limit;
    GSequence *slowest;   /* SlowCalls */
    GHashTable *examples; /* from step_key() to the first such ExampleCall */
} Search;

static void *step_key(int64_t ns) {
    return GSIZE_TO_POINTER(histogram_place_of(ns));
}

static void free_slow_call(void *data) {
    SlowCall *slow = data;
    values_unref(slow->call.values);
    g_ptr_array_unref(slow->stack);
    g_array_unref(slow->callees);
    g_free(slow);
}

static int compare_calls(const void *left, const void *right, G_GNUC_UNUSED void *data) {
    const SlowCall *a = left, *b = right;
    if (a->call.total_ns != b->call.total_ns)
        return a->call.total_ns > b->call.total_ns ? -1 : 1;
    return call_id_compare(a->id, b->id);
}

static int compare_callees(const void *left, const void *right) {
    const Callee *a = left, *b = right;
    if (a->total_ns != b->total_ns)
        return a->total_ns > b->total_ns ? -1 : 1;
    return strcmp(a->function->name, b->function->name);
}

static void *begin_search(void *whole) {
    Search search = {((Search *)whole)->limit, g_sequence_new(NULL),
                     g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return g_memdup2(&search, sizeof search);
}

static void offer_example(Search *search, ExampleCall call) {
    void *key = step_key(call.total_ns);
    const ExampleCall *known = g_hash_table_lookup(search->examples, key);
    if (!known || call_id_compare(call.id, known->id) < 0)
        g_hash_table_insert(search->examples, key, g_memdup2(&call, sizeof call));
}

static GSequenceIter *fastest_kept(const Search *search) {
    return g_sequence_iter_prev(g_sequence_get_end_iter(search->slowest));
}

static int64_t least_wanted_ns(const Search *search) {
    if ((size_t)g_sequence_get_length(search->slowest) < search->limit)
        return 0;
    return ((SlowCall *)g_sequence_get(fastest_kept(search)))->call.total_ns + 1;
}

static void keep(Search *search, SlowCall *slow) {
    g_sequence_insert_sorted(search->slowest, slow, compare_calls, NULL);
    if ((size_t)g_sequence_get_length(search->slowest) > search->limit) {
        free_slow_call(g_sequence_get(fastest_kept(search)));
        g_sequence_remove(fastest_kept(search));
    }
}

static int64_t visit(void *part, const SurveyedCall *found) {
    Search *search = part;
    offer_example(search, (ExampleCall){found->id, found->call.total_ns});
    if (found->call.total_ns >= least_wanted_ns(search)) {
        SlowCall slow = {.call = found->call,
                         .thread = found->thread,
                         .id = found->id,
                         .blocked_ns = found->blocked_ns,
                         .preempted_ns = found->preempted_ns,
                         .events = found->events,
                         .stack = surveyed_call_stack(found, KEPT_FRAMES),
                         .callees = surveyed_call_callees(found)};
        values_ref(slow.call.values);
        g_array_sort(slow.callees, compare_callees);
        keep(search, g_memdup2(&slow, sizeof slow));
    }
    return least_wanted_ns(search);
}

static void free_search(Search *search) {
    g_sequence_free(search->slowest);
    g_hash_table_unref(search->examples);
    g_free(search);
}

static void end_search(void *whole, void *part) {
    Search *search = part;
    for (GSequenceIter *at = g_sequence_get_begin_iter(search->slowest);
         !g_sequence_iter_is_end(at); at = g_sequence_iter_next(at))
        keep(whole, g_sequence_get(at));
    GHashTableIter each;
    g_hash_table_iter_init(&each, search->examples);
    for (void *call; g_hash_table_iter_next(&each, NULL, &call);)
        offer_example(whole, *(ExampleCall *)call);
    free_search(search);
}

static SlowCalls *conclude(const Search *search, GHashTable *durations) {
    SlowCalls *calls = g_new(SlowCalls, 1);
    *calls = (SlowCalls){.durations = histogram_merge_all(durations),
                         .slowest = g_ptr_array_new_with_free_func(free_slow_call)};
    for (GSequenceIter *at = g_sequence_get_begin_iter(search->slowest);
         !g_sequence_iter_is_end(at); at = g_sequence_iter_next(at))
        g_ptr_array_add(calls->slowest, g_sequence_get(at));
    if (calls->durations->count)
        calls->median = *(ExampleCall *)g_hash_table_lookup(
            search->examples, step_key(histogram_quantile(calls->durations, 0.5)));
    return calls;
}

SlowCalls *slow_calls_find(const Report *report, size_t limit, GError **error) {
    g_autoptr(GHashTable) chosen = view_chosen_functions(report, error);
    if (!chosen)
        return NULL;
    const Survey survey = {.functions = chosen,
                           .wants_callees = report->output.format == FORMAT_JSON,
                           .wants_examples = true,
                           .begin = begin_search,
                           .visit = visit,
                           .end = end_search};
    Search *search = begin_search(&(Search){.limit = limit});
    g_autoptr(GHashTable) durations =
        profiler_survey(report->profiler, report->selection, &survey, search, error);
    SlowCalls *calls = durations ? conclude(search, durations) : NULL;
    free_search(search);
    return calls;
}

void slow_calls_free(SlowCalls *calls) {
    histogram_free(calls->durations);
    g_ptr_array_unref(calls->slowest);
    g_free(calls);
}

static int64_t running_ns_of(const Node *node) {
    return node->self_ns - node->blocked_ns - node->preempted_ns;
}

/* A tree takes the hooks' cost out of sums, and a survey out of each call, so the two differ a
 * little. One screen must not give a call two lengths: its running time is spread as in the tree.
 */
Profile *slow_call_tree(const Report *report, CallId id, int64_t total_ns) {
    Profile *tree = profiler_profile_call(report->profiler, report->selection, id);
    int64_t running_ns = 0, surplus_ns = total_ns - view_whole_ns(tree);
    for (guint i = 0; i < tree->nodes->len; i++)
        running_ns += running_ns_of(profile_node(tree, i));
    if (!surplus_ns || ABS(surplus_ns) > running_ns)
        return tree;
    for (guint i = 0; i < tree->nodes->len && running_ns; i++) {
        Node *node = profile_node(tree, i);
        int64_t own_ns = running_ns_of(node);
        int64_t share_ns = llround((double)own_ns / (double)running_ns * (double)surplus_ns);
        node->self_ns += MAX(share_ns, -own_ns);
        surplus_ns -= share_ns;
        running_ns -= own_ns;
    }
    profile_finish(tree);
    return tree;
}
