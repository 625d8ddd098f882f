#include "compare/matching.h"

#include "symbols/symbols.h"

enum { SERIES_PER_SIDE = 4 };

/* What decides how much besides its name it takes to tell a function from the others. */
typedef struct {
    GPtrArray *functions[SIDES];
    GHashTable *shared_names;  /* that two functions of one run have */
    GHashTable *places[SIDES]; /* the names of source files and modules */
} Census;

static const char *unit_name(const Function *function) {
    const char *slash = strrchr(function->unit, '/');
    return slash ? slash + 1 : function->unit;
}

static void survey_side(Census *census, Side side, const DigestSet *set) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint run = 0; run < set->runs->len; run++) {
        const GArray *costs = digest_set_at(set, run)->functions;
        g_hash_table_remove_all(names);
        for (guint i = 0; i < costs->len; i++) {
            const Function *function = g_array_index(costs, FunctionCost, i).function;
            if (!g_hash_table_add(names, (void *)function->name))
                g_hash_table_add(census->shared_names, (void *)function->name);
            if (!g_hash_table_add(seen, (void *)function))
                continue;
            g_ptr_array_add(census->functions[side], (void *)function);
            g_hash_table_add(census->places[side], (void *)unit_name(function));
            g_hash_table_add(census->places[side], (void *)function->module->name);
        }
    }
}

/* A file that only one side has may have been renamed, and so must not keep functions apart. */
static const char *if_on_both_sides(const Census *census, const char *place) {
    bool on_both = g_hash_table_contains(census->places[BASE], place) &&
                   g_hash_table_contains(census->places[HEAD], place);
    return on_both ? place : "";
}

static char *identity(const Census *census, const Function *function) {
    /* An address stands for the same code only within one build. */
    if (function->nameless)
        return g_strdup_printf("%" G_GINT64_MODIFIER "x\n%s", function->offset,
                               *function->module->build_id ? function->module->build_id
                                                           : function->module->path);
    if (!g_hash_table_contains(census->shared_names, function->name))
        return g_strdup(function->name);
    return g_strdup_printf("%s\n%s\n%s", function->name,
                           if_on_both_sides(census, unit_name(function)),
                           if_on_both_sides(census, function->module->name));
}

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

static void match_functions(Matching *matching, DigestSet *const sets[SIDES]) {
    Census census = {.shared_names = g_hash_table_new(g_str_hash, g_str_equal)};
    for (Side side = BASE; side < SIDES; side++) {
        census.functions[side] = g_ptr_array_new();
        census.places[side] = g_hash_table_new(g_str_hash, g_str_equal);
        survey_side(&census, side, sets[side]);
    }
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (Side side = BASE; side < SIDES; side++) {
        for (guint i = 0; i < census.functions[side]->len; i++) {
            const Function *function = census.functions[side]->pdata[i];
            char *key = identity(&census, function);
            Match *match = g_hash_table_lookup(known, key);
            if (!match) {
                match = match_new(sets, side == BASE ? REMOVED : ADDED);
                match->index = matching->matches->len;
                g_ptr_array_add(matching->matches, match);
            } else if (side == HEAD && match->presence == REMOVED) {
                match->presence = IN_BOTH;
            }
            match->function = function;
            g_hash_table_insert(known, key, match);
            g_hash_table_insert(matching->by_function, (void *)function, match);
        }
    }
    for (Side side = BASE; side < SIDES; side++) {
        g_ptr_array_unref(census.functions[side]);
        g_hash_table_unref(census.places[side]);
    }
    g_hash_table_unref(census.shared_names);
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
    match_functions(matching, sets);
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
