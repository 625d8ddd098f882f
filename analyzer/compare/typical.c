#include "compare/typical.h"

#include <math.h>

Profile *typical_profile(const Matching *matching, Side side, const DigestSet *set) {
    Profile *profile = profile_new();
    profile->run = digest_set_at(set, 0)->info;
    g_autofree uint32_t *places = g_new0(uint32_t, set->tree->nodes->len);
    g_autofree double *sums_ns = g_new0(double, matching->matches->len);
    for (uint32_t i = 1; i < set->tree->nodes->len; i++) {
        const Node *node = profile_node(set->tree, i);
        const Match *match = matching_find(matching, node->function);
        int64_t ns =
            MAX(0, node->self_ns - (matching->without_preemption ? node->preempted_ns : 0));
        places[i] = profile_add_node(profile, places[node->parent], match->function);
        node_add_costs(profile_node(profile, places[i]),
                       &(Node){.calls = node->calls, .self_ns = ns});
        sums_ns[match->index] += (double)ns;
    }
    for (uint32_t i = 1; i < profile->nodes->len; i++) {
        Node *node = profile_node(profile, i);
        const Match *match = matching_find(matching, node->function);
        if (node->self_ns > 0)
            node->self_ns = llround((double)node->self_ns / sums_ns[match->index] *
                                    (double)match->change.ns[side]);
        node->calls = (node->calls + set->runs->len / 2) / set->runs->len;
    }
    profile_finish(profile);
    return profile;
}

void typical_find_growth(const Matching *matching, Profile *const profiles[SIDES]) {
    /* Its first nodes are the head's, under the same numbers. */
    g_autoptr(Profile) both = profile_new();
    profile_add(both, profiles[HEAD]);
    profile_add(both, profiles[BASE]);

    g_autofree int64_t *largest_ns = g_new0(int64_t, matching->matches->len);
    for (uint32_t i = 1; i < profiles[HEAD]->nodes->len; i++) {
        const Node *node = profile_node(profiles[HEAD], i);
        Match *match = matching_find(matching, node->function);
        int64_t base_ns = profile_node(both, i)->self_ns - node->self_ns;
        int64_t growth_ns = node->self_ns - base_ns;
        if (match->change.verdict == VERDICT_REGRESSION && growth_ns > largest_ns[match->index]) {
            largest_ns[match->index] = growth_ns;
            match->change.grown_node = i;
        }
    }
}
