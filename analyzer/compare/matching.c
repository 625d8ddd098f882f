#include "compare/matching.h"

#include "compare/identity.h"
#include "compare/library.h"

enum { SERIES_PER_SIDE = 5 };

/* The Match and its series are one block, for g_free(). */
static Match *match_new(DigestSet *const sets[SIDES], Presence presence) {
    size_t runs = (size_t)sets[BASE]->runs->len + sets[HEAD]->runs->len;
    Match *match = g_malloc0(sizeof *match + SERIES_PER_SIDE * runs * sizeof(double));
    match->presence = presence;
    double *values = (double *)(match + 1);
    for (Side side = BASE; side < SIDES; side++) {
        Series *all[SERIES_PER_SIDE] = {&match->self_ns[side], &match->total_ns[side],
                                        &match->calls[side], &match->judged_ns[side],
                                        &match->charged_ns[side]};
        for (size_t i = 0; i < SERIES_PER_SIDE; i++) {
            *all[i] = (Series){values, sets[side]->runs->len};
            values += all[i]->count;
        }
    }
    return match;
}

typedef struct {
    Matching *matching;
    DigestSet *const *sets;
} Pairing;

static bool has_only_moved(const Function *base, const Function *head) {
    enum { CACHE_LINE_BYTES = 64 };
    return base->size && base->size == head->size &&
           base->offset % CACHE_LINE_BYTES != head->offset % CACHE_LINE_BYTES;
}

static void match_function(void *data, Side side, const Function *function, guint number) {
    const Pairing *pairing = data;
    GPtrArray *matches = pairing->matching->matches;
    if (number == matches->len)
        g_ptr_array_add(matches, match_new(pairing->sets, side == BASE ? REMOVED : ADDED));
    Match *match = matches->pdata[number];
    if (side == HEAD && match->presence == REMOVED) {
        match->presence = IN_BOTH;
        match->has_only_moved = has_only_moved(match->function, function);
    }
    if (match->function && (authorship_of(match->function) == CODE_INSTALLED_HEADER) !=
                               (authorship_of(function) == CODE_INSTALLED_HEADER))
        pairing->matching->headers_are_libraries = false;
    match->calls_are_partial |= function->calls_are_partial;
    match->index = number;
    match->function = function;
    g_hash_table_insert(pairing->matching->by_function, (void *)function, match);
}

bool matching_is_library(const Matching *matching, const Function *function) {
    Authorship authorship = function ? authorship_of(function) : CODE_OWN;
    return authorship == CODE_LIBRARY ||
           (authorship == CODE_INSTALLED_HEADER && matching->headers_are_libraries);
}

static double self_time_of(const Matching *matching, const FunctionCost *cost) {
    return (double)MAX(0, cost->self_ns - (matching->without_preemption ? cost->preempted_ns : 0));
}

static void charge(const Matching *matching, Match *match, Side side, guint run,
                   const FunctionCost *cost) {
    double self_ns = self_time_of(matching, cost);
    match->charged_ns[side].values[run] += self_ns;
    match->judged_ns[side].values[run] += self_ns + (double)cost->hooks_ns;
    match->blocked_ns[side] += (double)cost->blocked_ns / match->judged_ns[side].count;
}

static void fill_run(Matching *matching, Side side, guint run, const Digest *digest) {
    for (guint i = 0; i < digest->functions->len; i++) {
        const FunctionCost *cost = &g_array_index(digest->functions, FunctionCost, i);
        Match *match = matching_find(matching, cost->function);
        match->self_ns[side].values[run] += self_time_of(matching, cost);
        match->total_ns[side].values[run] += (double)cost->total_ns;
        match->calls[side].values[run] += (double)cost->calls;
        match->hooks_ns[side] += (double)cost->hooks_ns / match->calls[side].count;
        if (authorship_of(cost->function) == CODE_OWN)
            charge(matching, match, side, run, cost);
    }
    for (guint i = 0; i < digest->helpers->len; i++) {
        const HelperCost *helper = &g_array_index(digest->helpers, HelperCost, i);
        const Function *owner =
            matching->headers_are_libraries ? helper->owner : helper->near_owner;
        Match *match = matching_find(matching, helper->cost.function);
        Match *payer = owner && !match->limits.ignore ? matching_find(matching, owner) : match;
        match->is_helper &= payer != match;
        charge(matching, payer, side, run, &helper->cost);
    }
}

static void take_census(Matching *matching, Side side, const DigestSet *census) {
    g_autofree double *calls = g_new0(double, matching->matches->len);
    const GArray *costs = digest_set_at(census, 0)->functions;
    for (guint i = 0; i < costs->len; i++) {
        const FunctionCost *cost = &g_array_index(costs, FunctionCost, i);
        calls[matching_find(matching, cost->function)->index] += (double)cost->calls;
    }
    for (guint i = 0; i < matching->matches->len; i++) {
        Match *match = matching->matches->pdata[i];
        if (calls[i] == 0 || series_most(match->calls[side]) > 0)
            continue;
        match->counted_by_census = true;
        for (unsigned run = 0; run < match->calls[side].count; run++)
            match->calls[side].values[run] = calls[i];
    }
}

GPtrArray *matching_functions(const Matching *matching) {
    GPtrArray *functions = g_ptr_array_new();
    for (guint i = 0; i < matching->matches->len; i++)
        g_ptr_array_add(functions, (void *)((const Match *)matching->matches->pdata[i])->function);
    return functions;
}

Matching *matching_new(DigestSet *const sets[SIDES], const Budget *budget,
                       bool without_preemption) {
    Matching *matching = g_new(Matching, 1);
    *matching = (Matching){.matches = g_ptr_array_new_with_free_func(g_free),
                           .outside = match_new(sets, IN_BOTH),
                           .total = match_new(sets, IN_BOTH),
                           .by_function = g_hash_table_new(NULL, NULL),
                           .without_preemption = without_preemption,
                           .headers_are_libraries = true};
    identify_functions(sets, match_function, &(Pairing){matching, sets});
    g_autoptr(GPtrArray) functions = matching_functions(matching);
    g_autoptr(GPtrArray) patterns = budget_patterns(budget, functions);
    for (guint i = 0; i < matching->matches->len; i++) {
        Match *match = matching->matches->pdata[i];
        match->limits = budget_limits(budget, patterns, match->function);
        match->is_helper = matching_is_library(matching, match->function);
    }
    matching->outside->limits = budget_defaults(budget);
    matching->total->limits = budget_limits(budget, NULL, NULL);
    matching->total->limits.floor = 0;
    for (Side side = BASE; side < SIDES; side++) {
        for (guint run = 0; run < sets[side]->runs->len; run++)
            fill_run(matching, side, run, digest_set_at(sets[side], run));
        if (sets[side]->census)
            take_census(matching, side, sets[side]->census);
    }
    return matching;
}

void matching_free(Matching *matching) {
    g_ptr_array_unref(matching->matches);
    g_hash_table_unref(matching->by_function);
    g_free(matching->outside);
    g_free(matching->total);
    g_free(matching);
}

Match *matching_find(const Matching *matching, const Function *function) {
    return function ? g_hash_table_lookup(matching->by_function, function) : matching->outside;
}
