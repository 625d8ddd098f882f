#include "compare/waiting.h"

#include <math.h>

/* The tree does not tell threads apart, but their outermost functions mostly do. */
typedef struct {
    double threads;
    double slowdown_ns; /* of the functions below it that did not grow by waiting */
    double excused_ns;
} Root;

typedef struct {
    Root *root; /* of the path on which it takes longest */
    int64_t ns;
} Home;

static double waiting_growth(const Match *match) {
    return match->blocked_ns[HEAD] - match->blocked_ns[BASE];
}

static bool grew_by_waiting(const Match *match) {
    return waiting_growth(match) > match->change.change_ns.estimate / 2;
}

/* The most by which it may have slowed down, if it clearly has. */
static double slowdown_of(const Match *match) {
    const Change *change = &match->change;
    if (match->presence != IN_BOTH || match->is_helper || grew_by_waiting(match) ||
        (change->verdict != VERDICT_REGRESSION && change->change_ns.low <= 0))
        return 0;
    return MAX(0, isfinite(change->change_ns.high) ? change->change_ns.high
                                                   : change->change_ns.estimate);
}

/* `roots` has an entry for each node. A forked process runs on below the root of its parent. */
static Home *find_homes(const Matching *matching, const DigestSet *head, Root *roots) {
    const Profile *tree = head->tree;
    const Digest *run = digest_set_at(head, 0);
    Home *homes = g_new0(Home, matching->matches->len);
    g_autofree uint32_t *tops = g_new0(uint32_t, tree->nodes->len);
    for (uint32_t i = 1; i < tree->nodes->len; i++) {
        const Node *node = profile_node(tree, i);
        tops[i] = node->parent ? tops[node->parent] : i;
        double starts = MAX(1, (double)node->calls / head->runs->len);
        roots[i].threads = MIN(starts + MAX(run->processes, 1) - 1, run->threads);
        Home *home = &homes[matching_find(matching, node->function)->index];
        if (node->self_ns >= home->ns)
            *home = (Home){&roots[tops[i]], node->self_ns};
    }
    return homes;
}

/* Every thread may have to wait for all of the others' slowdown, but not for its own. */
static void excuse(const Judge *judge, Match *match, Root *root, double slowdown_ns) {
    double left_ns = root->threads * slowdown_ns - root->slowdown_ns - root->excused_ns;
    if (left_ns <= match->change.limit_ns / 2)
        return;
    match->excused_ns = MIN(left_ns, MAX(waiting_growth(match), match->change.change_ns.estimate));
    root->excused_ns += MIN(left_ns, waiting_growth(match));
    bool is_covered = left_ns >= match->change.change_ns.estimate;
    judge_time(judge, match);
    if (is_covered)
        change_set_verdict(&match->change, VERDICT_PASS);
    judge_explain(judge, &match->change, "%s",
                  match->change.verdict == VERDICT_REGRESSION
                      ? "it waits longer than the slowdown of other threads explains"
                      : "it waits longer, while another thread got slower");
}

void waiting_excuse(const Judge *judge, const Matching *matching, const DigestSet *head) {
    g_autofree Root *roots = g_new0(Root, head->tree->nodes->len);
    g_autofree Home *homes = find_homes(matching, head, roots);
    double slowdown_ns = slowdown_of(matching->outside);
    for (guint i = 0; i < matching->matches->len; i++) {
        double own_ns = slowdown_of(matching->matches->pdata[i]);
        slowdown_ns += own_ns;
        if (homes[i].root)
            homes[i].root->slowdown_ns += own_ns;
    }
    for (guint i = 0; judge->conditions->times_comparable && i < matching->matches->len; i++) {
        Match *match = matching->matches->pdata[i];
        if (match->change.verdict >= VERDICT_INCONCLUSIVE && grew_by_waiting(match) &&
            homes[i].root)
            excuse(judge, match, homes[i].root, slowdown_ns);
    }
}
