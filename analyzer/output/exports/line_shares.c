#include "output/exports/line_shares.h"

#include <math.h>

struct LineShares {
    GArray *costs;
    GHashTable *first_costs; /* by Function */
    GArray *split;
};

LineShares *line_shares_new(const Profile *profile, Symbols *symbols) {
    LineShares *shares = g_new(LineShares, 1);
    *shares = (LineShares){
        .costs = profile_line_costs(profile, symbols),
        .first_costs = g_hash_table_new(NULL, NULL),
        .split = g_array_new(FALSE, FALSE, sizeof(LineShare)),
    };
    for (guint i = shares->costs->len; i-- > 0;) {
        LineCost *cost = &g_array_index(shares->costs, LineCost, i);
        g_hash_table_insert(shares->first_costs, (void *)cost->function, cost);
    }
    return shares;
}

void line_shares_free(LineShares *shares) {
    g_array_unref(shares->costs);
    g_hash_table_unref(shares->first_costs);
    g_array_unref(shares->split);
    g_free(shares);
}

static const LineCost *costs_of(const LineShares *shares, const Function *function, size_t *count) {
    const LineCost *first = g_hash_table_lookup(shares->first_costs, function);
    size_t most = first ? shares->costs->len - (first - (LineCost *)shares->costs->data) : 0;
    for (*count = 0; *count < most && first[*count].function == function;)
        ++*count;
    return first;
}

static void add_share(GArray *split, const Function *function, const LineCost *cost, int64_t ns) {
    LineShare share = cost && cost->line ? (LineShare){cost->file, cost->line, ns}
                                         : (LineShare){function->file, function->line, ns};
    g_array_append_val(split, share);
}

const GArray *line_shares_split(LineShares *shares, const Function *function, int64_t self_ns) {
    size_t count;
    const LineCost *costs = costs_of(shares, function, &count);
    int64_t sampled_ns = 0;
    for (size_t i = 0; i < count; i++)
        sampled_ns += costs[i].self_ns;

    /* Each line takes its part of what is left, so that rounding loses nothing. */
    g_array_set_size(shares->split, 0);
    for (size_t i = 0; i < count && sampled_ns > 0; i++) {
        int64_t ns = llround(self_ns * ((double)costs[i].self_ns / sampled_ns));
        if (ns > 0)
            add_share(shares->split, function, &costs[i], ns);
        self_ns -= ns;
        sampled_ns -= costs[i].self_ns;
    }
    if (shares->split->len == 0)
        add_share(shares->split, function, NULL, self_ns);
    return shares->split;
}
