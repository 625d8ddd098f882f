#include "output/exports/difference.h"

#include <math.h>

/* Colours are scaled to the largest change, but to no less than this share of the whole, so that
 * the noise between two equal builds stays pale. */
#define FULL_COLOUR_SHARE 0.02
#define COLOUR_OF_A_PASS 0.25

/* Adds the paths of one side to `tree`, and their self times to that side's column of `self_ns`. */
static void add_side(Profile *tree, const Profile *side, bool shown, int64_t *self_ns) {
    uint32_t *places = g_new0(uint32_t, side->nodes->len);
    for (uint32_t index = 1; index < side->nodes->len; index++) {
        const Node *node = profile_node(side, index);
        uint32_t place = profile_add_node(tree, places[node->parent], node->function);
        places[index] = place;
        self_ns[place] += node->self_ns;
        if (shown) {
            profile_node(tree, place)->calls += node->calls;
            profile_node(tree, place)->self_ns += node->self_ns;
        }
    }
    g_free(places);
}

/* What the estimate leaves out of the function's plain difference is taken from its paths in
 * proportion to their size. */
static int64_t path_change_ns(const Change *change, int64_t base_ns, int64_t head_ns) {
    if (!change || base_ns + head_ns == 0)
        return head_ns - base_ns;
    double drift_ns = change->ns[HEAD] - change->ns[BASE] - change->change_ns.estimate;
    double share = (double)(base_ns + head_ns) / MAX(change->ns[BASE] + change->ns[HEAD], 1);
    return head_ns - base_ns - llround(drift_ns * fmin(share, 1));
}

static void fill_changes(Difference *difference, const Comparison *comparison,
                         const int64_t *base_ns, const int64_t *head_ns) {
    g_autoptr(GHashTable) by_function = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < comparison->changes->len; i++) {
        Change *change = &g_array_index(comparison->changes, Change, i);
        g_hash_table_insert(by_function, (void *)change->function, change);
    }
    const Profile *tree = difference->tree;
    double full_ns = fmax(FULL_COLOUR_SHARE * comparison->total.ns[BASE], 1);
    for (uint32_t index = 1; index < tree->nodes->len; index++) {
        const Change *change =
            g_hash_table_lookup(by_function, profile_node(tree, index)->function);
        int64_t ns = path_change_ns(change, base_ns[index], head_ns[index]);
        double strength = change && change->verdict != VERDICT_PASS ? 1 : COLOUR_OF_A_PASS;
        difference->changes[index] = (PathChange){ns, ns * strength};
        full_ns = fmax(full_ns, llabs(ns));
    }
    for (uint32_t index = 1; index < tree->nodes->len; index++)
        difference->changes[index].colour /= full_ns;
}

Difference *difference_new(const Comparison *comparison, Side shown) {
    const Profile *base = comparison->profiles[BASE];
    const Profile *head = comparison->profiles[HEAD];
    size_t most_nodes = (size_t)base->nodes->len + head->nodes->len;
    g_autofree int64_t *base_ns = g_new0(int64_t, most_nodes);
    g_autofree int64_t *head_ns = g_new0(int64_t, most_nodes);

    Difference *difference = g_new(Difference, 1);
    *difference = (Difference){profile_new(), g_new0(PathChange, most_nodes)};
    add_side(difference->tree, base, shown == BASE, base_ns);
    add_side(difference->tree, head, shown == HEAD, head_ns);
    profile_finish(difference->tree);
    fill_changes(difference, comparison, base_ns, head_ns);
    return difference;
}

void difference_free(Difference *difference) {
    profile_free(difference->tree);
    g_free(difference->changes);
    g_free(difference);
}
