#include "compare/moves.h"

/* Who answers for the time of a node. */
typedef struct {
    Match *owner; /* its own function or, for a library's, the nearest other one above it */
    Match *host;  /* the nearest owner that both sides have, from this one upward */
} Payers;

static Payers *payers_of(const Matching *matching, const Profile *tree) {
    Payers *payers = g_new0(Payers, tree->nodes->len);
    payers[PROFILE_ROOT] = (Payers){matching->outside, matching->outside};
    for (uint32_t i = 1; i < tree->nodes->len; i++) {
        const Node *node = profile_node(tree, i);
        Payers above = payers[node->parent];
        Match *match = matching_find(matching, node->function);
        if (above.owner->function && matching_is_library(matching, node->function) &&
            !matching_is_library(matching, above.owner->function))
            payers[i] = above;
        else
            payers[i] = (Payers){match, match->presence == IN_BOTH ? match : above.host};
    }
    return payers;
}

/* A tree of two levels: each owner below every host that it ran under. The first level holds the
 * hosts. */
static Profile *sum_by_host(const Matching *matching, const Profile *tree) {
    Profile *pairs = profile_new();
    g_autofree Payers *payers = payers_of(matching, tree);
    g_autofree uint32_t *places = g_new0(uint32_t, tree->nodes->len);
    for (uint32_t i = 1; i < tree->nodes->len; i++) {
        Node node = *profile_node(tree, i);
        if (payers[i].owner == matching_find(matching, node.function)) {
            uint32_t above =
                profile_add_node(pairs, PROFILE_ROOT, payers[node.parent].host->function);
            places[i] = profile_add_node(pairs, above, payers[i].owner->function);
        } else {
            places[i] = places[node.parent];
            node.calls = 0;
        }
        node.hooks_ns += (int64_t)node.calls; /* so that a caller that no sample met has a share */
        node_add_costs(profile_node(pairs, places[i]), &node);
    }
    return pairs;
}

static Match *host_of(const Matching *matching, const Profile *pairs, const Node *pair) {
    return matching_find(matching, profile_node(pairs, pair->parent)->function);
}

static double time_of(const Profile *profile, uint32_t index) {
    return (double)(profile_node(profile, index)->self_ns + profile_node(profile, index)->hooks_ns);
}

/* The part of its function's self time that each pair has. */
static double *shares_of(const Profile *pairs) {
    g_autoptr(Profile) sums = profile_new();
    g_autofree uint32_t *places = g_new0(uint32_t, pairs->nodes->len);
    for (uint32_t i = 1; i < pairs->nodes->len; i++) {
        places[i] = profile_add_node(sums, PROFILE_ROOT, profile_node(pairs, i)->function);
        node_add_costs(profile_node(sums, places[i]), profile_node(pairs, i));
    }
    double *shares = g_new0(double, pairs->nodes->len);
    for (uint32_t i = 1; i < pairs->nodes->len; i++)
        if (time_of(pairs, i) > 0)
            shares[i] = time_of(pairs, i) / time_of(sums, places[i]);
    return shares;
}

static void credit_hosts(const Matching *matching, Side side, const Profile *pairs,
                         const double *shares) {
    for (uint32_t i = 1; i < pairs->nodes->len; i++) {
        const Node *pair = profile_node(pairs, i);
        Match *guest = matching_find(matching, pair->function);
        if (shares[i] == 0 || guest->presence == IN_BOTH || guest->limits.ignore)
            continue;
        Match *host = host_of(matching, pairs, pair);
        for (unsigned run = 0; run < guest->judged_ns[side].count; run++) {
            host->judged_ns[side].values[run] += shares[i] * guest->judged_ns[side].values[run];
            host->charged_ns[side].values[run] += shares[i] * guest->charged_ns[side].values[run];
        }
        host->guests_ns[side] += shares[i] * series_typical(guest->charged_ns[side]);
        host->blocked_ns[side] += shares[i] * guest->blocked_ns[side];
        double guest_ns = shares[i] * series_typical(guest->judged_ns[side]);
        if (guest_ns > host->guest_ns[side]) {
            host->guest[side] = guest;
            host->guest_ns[side] = guest_ns;
        }
    }
}

static void add_calls(Payers payers, double calls) {
    payers.owner->extra_calls += calls;
    if (payers.host != payers.owner && !payers.owner->limits.ignore)
        payers.host->extra_calls += calls;
}

/* About half of a call's hooks run in the caller, and half in the callee. */
static void count_calls(const Matching *matching, const Profile *tree, double weight) {
    g_autofree Payers *payers = payers_of(matching, tree);
    for (uint32_t i = 1; i < tree->nodes->len; i++) {
        const Node *node = profile_node(tree, i);
        double calls = weight * (double)node->calls;
        add_calls(payers[node->parent], calls / 2);
        if (matching_find(matching, node->function)->limits.ignore)
            continue;
        add_calls(payers[i], calls / 2);
        matching->total->extra_calls += calls;
    }
}

/* A function may be inlined at some of its call sites and live on at others. */
static void find_inherited(const Matching *matching, DigestSet *const sets[SIDES],
                           Profile *const pairs[SIDES], const double *base_shares) {
    for (uint32_t i = 1; i < pairs[BASE]->nodes->len; i++) {
        const Node *pair = profile_node(pairs[BASE], i);
        const Match *callee = matching_find(matching, pair->function);
        if (pair->calls == 0 || callee->calls_are_partial || callee->presence != IN_BOTH)
            continue;
        Match *host = host_of(matching, pairs[BASE], pair);
        uint32_t above = profile_add_node(pairs[HEAD], PROFILE_ROOT, host->function);
        uint32_t twin = profile_add_node(pairs[HEAD], above, pair->function);
        double base_calls = (double)pair->calls / digest_set_calls(sets[BASE])->runs->len;
        double head_calls = (double)profile_node(pairs[HEAD], twin)->calls /
                            digest_set_calls(sets[HEAD])->runs->len;
        if (head_calls >= base_calls || host == callee)
            continue;
        double base_ns = series_typical(callee->judged_ns[BASE]);
        double saved_ns = base_ns - series_typical(callee->judged_ns[HEAD]);
        double dropped_ns = base_ns * base_shares[i] * (1 - head_calls / base_calls);
        host->inherited_ns += CLAMP(saved_ns, 0, dropped_ns);
    }
}

void moves_trace(Matching *matching, DigestSet *const sets[SIDES]) {
    Profile *pairs[SIDES];
    double *shares[SIDES];
    for (Side side = BASE; side < SIDES; side++) {
        pairs[side] = sum_by_host(matching, digest_set_calls(sets[side])->tree);
        shares[side] = shares_of(pairs[side]);
        credit_hosts(matching, side, pairs[side], shares[side]);
        count_calls(matching, sets[side]->tree,
                    (side == HEAD ? 1.0 : -1.0) / sets[side]->runs->len);
    }
    find_inherited(matching, sets, pairs, shares[BASE]);
    for (Side side = BASE; side < SIDES; side++) {
        profile_free(pairs[side]);
        g_free(shares[side]);
    }
}
