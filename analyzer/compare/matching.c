#include "compare/matching.h"

#include "compare/identity.h"

enum { SERIES_PER_SIDE = 4 };

/* The Match and its series are one block, for g_free(). */
static Match *match_new(DigestSet *const sets[SIDES], Presence presence) {
    size_t runs = (size_t)sets[BASE]->runs->len + sets[HEAD]->runs->len;
    Match *match = g_malloc0(sizeof *match + SERIES_PER_SIDE * runs * sizeof(double));
    match->presence = presence;
    double *values = (double *)(match + 1);
    for (Side side = BASE; side < SIDES; side++) {
        Series *all[SERIES_PER_SIDE] = {&match->self_ns[side], &match->total_ns[side],
                                        &match->calls[side], &match->judged_ns[side]};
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

static void match_function(void *data, Side side, const Function *function, guint number) {
    const Pairing *pairing = data;
    GPtrArray *matches = pairing->matching->matches;
    if (number == matches->len)
        g_ptr_array_add(matches, match_new(pairing->sets, side == BASE ? REMOVED : ADDED));
    Match *match = matches->pdata[number];
    if (side == HEAD && match->presence == REMOVED)
        match->presence = IN_BOTH;
    match->index = number;
    match->function = function;
    g_hash_table_insert(pairing->matching->by_function, (void *)function, match);
}

static void fill_series(Matching *matching, Side side, const DigestSet *set) {
    for (guint run = 0; run < set->runs->len; run++) {
        const GArray *costs = digest_set_at(set, run)->functions;
        for (guint i = 0; i < costs->len; i++) {
            const FunctionCost *cost = &g_array_index(costs, FunctionCost, i);
            Match *match = matching_find(matching, cost->function);
            int64_t preempted_ns = matching->without_preemption ? cost->preempted_ns : 0;
            int64_t self_ns = MAX(0, cost->self_ns - preempted_ns);
            match->self_ns[side].values[run] += (double)self_ns;
            match->judged_ns[side].values[run] += (double)(self_ns + cost->hooks_ns);
            match->total_ns[side].values[run] += (double)cost->total_ns;
            match->calls[side].values[run] += (double)cost->calls;
            match->blocked_ns[side] += (double)cost->blocked_ns / set->runs->len;
            match->hooks_ns[side] += (double)cost->hooks_ns / set->runs->len;
        }
    }
}

Matching *matching_new(DigestSet *const sets[SIDES], bool without_preemption) {
    Matching *matching = g_new(Matching, 1);
    *matching = (Matching){.matches = g_ptr_array_new_with_free_func(g_free),
                           .outside = match_new(sets, IN_BOTH),
                           .total = match_new(sets, IN_BOTH),
                           .by_function = g_hash_table_new(NULL, NULL),
                           .without_preemption = without_preemption};
    identify_functions(sets, match_function, &(Pairing){matching, sets});
    for (Side side = BASE; side < SIDES; side++)
        fill_series(matching, side, sets[side]);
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
