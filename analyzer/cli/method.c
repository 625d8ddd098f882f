#include "cli/method.h"

/* About what it costs to time one call and to read it back. */
#define TRACED_CALL_NS 50.0
/* Summary mode needs this many samples in a run to be about as steady as timing each call. */
#define ENOUGH_SAMPLES 200

/* Patched functions are left out if timing them all would add the first share to a run, until it
 * would add the second. */
#define BEARABLE_OVERHEAD 0.1
#define OVERHEAD_BUDGET 0.03
#define FEWEST_CALLS_WORTH_LEAVING_OUT 100
#define SAMPLE_HZ "12500" /* about what the ring holds where no call is traced */

/* Tracing every call can make a run this many times as long, so the first is made on a budget. */
#define WORST_SLOWDOWN 30
#define WARM_UP_OVERHEAD "10%"

static void set(Runner *runner, const char *variable, const char *value, bool overrules) {
    runner->environment = g_environ_setenv(runner->environment, variable, value, overrules);
}

static bool is_set(const Runner *runner, const char *variable) {
    return g_environ_getenv(runner->environment, variable) != NULL;
}

Method method_begin(Runner *runner, bool needs_every_call) {
    static const char *const filters[] = {"FTRACE_EXCLUDE", "FTRACE_FOCUS", "FTRACE_MAX_DEPTH",
                                          "FTRACE_MIN_TIME", "FTRACE_OVERHEAD"};
    Method method = {.may_choose = !is_set(runner, "FTRACE_MODE")};
    method.may_leave_out = method.may_choose && !needs_every_call && is_set(runner, "FTRACE_PATCH");
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++)
        method.may_leave_out &= !is_set(runner, filters[i]);
    method.has_budget = method.may_leave_out;
    if (method.has_budget)
        set(runner, "FTRACE_OVERHEAD", WARM_UP_OVERHEAD, true);
    set(runner, "FTRACE_MODE", "summary", false);
    return method;
}

static bool has_partial_calls(const Digest *run) {
    for (guint i = 0; i < run->functions->len; i++)
        if (g_array_index(run->functions, FunctionCost, i).function->calls_are_partial)
            return true;
    return false;
}

bool method_wants_census(Method *method, Runner *runner, DigestSet *const warm_ups[SIDES]) {
    if (!method->has_budget)
        return false;
    method->has_budget = false;
    runner->environment = g_environ_unsetenv(runner->environment, "FTRACE_OVERHEAD");
    double seconds = 0;
    for (Side side = BASE; side < SIDES; side++) {
        const Digest *run = digest_set_at(warm_ups[side], 0);
        seconds += (double)(run->cpu_ns > 0 ? run->cpu_ns : run->info.duration_ns) / 1e9;
    }
    return WORST_SLOWDOWN * seconds < runner->most_seconds / 2 &&
           (has_partial_calls(digest_set_at(warm_ups[BASE], 0)) ||
            has_partial_calls(digest_set_at(warm_ups[HEAD], 0)));
}

static double running_time_of(const Digest *run) {
    return (double)(run->total_ns - run->preempted_ns);
}

/* Timing each call is the steadier way, unless calls are so dense that it would mostly measure the
 * tracer, and the run is long enough to sample. */
static bool suits_summary(const Digest *run) {
    double running_ns = running_time_of(run) + (double)run->hooks_ns;
    return has_partial_calls(run) ||
           ((double)run->calls * TRACED_CALL_NS > running_ns &&
            running_ns > ENOUGH_SAMPLES * (double)run->info.time_period_ns);
}

static bool suits_sampling(const Digest *run) {
    const double FEWEST_CALLS = 10000;
    return run->info.traced_by == TRACED_BY_PATCHES &&
           (has_partial_calls(run) ||
            ((double)run->calls > FEWEST_CALLS &&
             (double)run->calls * TRACED_CALL_NS > BEARABLE_OVERHEAD * running_time_of(run)));
}

static double time_per_call(const FunctionCost *cost) {
    if (cost->function->calls_are_partial)
        return 0;
    return (double)cost->total_ns / (double)MAX(cost->calls, 1);
}

static int compare_briefness(const void *left, const void *right) {
    double a = time_per_call(left), b = time_per_call(right);
    return (a > b) - (a < b);
}

/* The briefest go first, so that what stays traced is the callers that give the tree its shape. */
static void list_busiest(const Digest *run, GHashTable *symbols) {
    g_autoptr(GArray) costs = g_array_copy(run->functions);
    g_array_sort(costs, compare_briefness);
    double excess = (double)run->calls - OVERHEAD_BUDGET * running_time_of(run) / TRACED_CALL_NS;
    for (guint i = 0; i < costs->len; i++) {
        const FunctionCost *cost = &g_array_index(costs, FunctionCost, i);
        const char *symbol = cost->function->symbol;
        bool is_busy = cost->function->calls_are_partial ||
                       (excess > 0 && cost->calls >= FEWEST_CALLS_WORTH_LEAVING_OUT);
        if (cost->function->nameless || !is_busy)
            continue;
        /* Without a clone's suffix, which the other build may number differently. */
        g_hash_table_add(symbols, g_strndup(symbol, strcspn(symbol, ".@")));
        excess -= (double)cost->calls;
    }
}

/* FTRACE_OVERHEAD would leave out other functions in each run, and from another moment on. One list
 * for both sides keeps every run alike. */
static bool leave_out_busiest(Runner *runner, DigestSet *const warm_ups[SIDES], bool *samples,
                              GError **error) {
    g_autoptr(GHashTable) symbols = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (Side side = BASE; side < SIDES; side++)
        list_busiest(digest_set_at(warm_ups[side], 0), symbols);
    *samples = g_hash_table_size(symbols) > 0;
    if (!*samples)
        return true;
    g_autofree char **lines = (char **)g_hash_table_get_keys_as_array(symbols, NULL);
    g_autofree char *list = g_strjoinv("\n", lines);
    g_autofree char *setting = g_strconcat("@", runner->list_path, NULL);
    set(runner, "FTRACE_EXCLUDE", setting, true);
    set(runner, "FTRACE_SAMPLE", SAMPLE_HZ, false);
    return g_file_set_contents_full(runner->list_path, list, -1, G_FILE_SET_CONTENTS_NONE, 0600,
                                    error);
}

bool method_choose(Method *method, Runner *runner, DigestSet *const warm_ups[SIDES],
                   GError **error) {
    const Digest *base = digest_set_at(warm_ups[BASE], 0), *head = digest_set_at(warm_ups[HEAD], 0);
    if (method->may_leave_out && (suits_sampling(base) || suits_sampling(head)) &&
        !leave_out_busiest(runner, warm_ups, &method->samples, error))
        return false;
    if (method->may_choose && !method->samples && !suits_summary(base) && !suits_summary(head))
        set(runner, "FTRACE_MODE", "trace", true);
    return true;
}

void method_mend_warnings(Symbols *symbols, DigestSet *set) {
    const GArray *costs = digest_set_at(set, set->runs->len - 1)->functions;
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    for (guint i = 0; i < costs->len; i++)
        g_ptr_array_add(functions, (void *)g_array_index(costs, FunctionCost, i).function);
    GPtrArray *on_names = symbols_warnings(symbols, functions), *warnings = set->tree->warnings;
    for (guint i = warnings->len; i-- > 0;)
        if (strstr(warnings->pdata[i], "FTRACE_EXCLUDE") ||
            g_ptr_array_find_with_equal_func(on_names, warnings->pdata[i], g_str_equal, NULL))
            g_ptr_array_remove_index(warnings, i);
}
