#include "compare/extra_calls.h"

#include <math.h>

#include "base/units.h"

/* The caller that added the most calls of a function. */
typedef struct {
    Match *caller;
    double base_calls;
    double extra_calls;
    const Match *climber; /* the last whose search came by: recursion makes circles */
} Source;

/* What the extra calls of one origin cost. */
typedef struct {
    double expected_ns; /* if each takes as long as the others */
    double measured_ns;
    bool has_helpers;
    bool is_exact; /* no count among them has varied */
    bool is_sure;  /* their times have already raised an alarm */
    const Match *costliest;
    double costliest_ns;
} Bill;

static double calls_of(const Match *match, Side side) {
    return (double)match->change.calls[side];
}

/* A tree of two levels: each caller below its callee. */
static Profile *callers_in(const Matching *matching, const Profile *tree) {
    Profile *edges = profile_new();
    for (uint32_t i = 1; i < tree->nodes->len; i++) {
        const Node *node = profile_node(tree, i);
        const Match *callee = matching_find(matching, node->function);
        const Match *caller = matching_find(matching, profile_node(tree, node->parent)->function);
        uint32_t above = profile_add_node(edges, PROFILE_ROOT, callee->function);
        uint32_t edge = profile_add_node(edges, above, caller->function);
        node_add_costs(profile_node(edges, edge), &(Node){.calls = node->calls});
    }
    return edges;
}

static Source *find_sources(const Matching *matching, DigestSet *const sets[SIDES]) {
    const DigestSet *base_set = digest_set_calls(sets[BASE]),
                    *head_set = digest_set_calls(sets[HEAD]);
    g_autoptr(Profile) base = callers_in(matching, base_set->tree);
    g_autoptr(Profile) head = callers_in(matching, head_set->tree);
    Source *sources = g_new0(Source, matching->matches->len);
    for (uint32_t i = 1; i < head->nodes->len; i++) {
        const Node *edge = profile_node(head, i);
        const Function *callee = profile_node(head, edge->parent)->function;
        if (!callee || callee == edge->function)
            continue;
        uint32_t twin =
            profile_add_node(base, profile_add_node(base, PROFILE_ROOT, callee), edge->function);
        double base_calls = (double)profile_node(base, twin)->calls / base_set->runs->len;
        double extra_calls = (double)edge->calls / head_set->runs->len - base_calls;
        Source *source = &sources[matching_find(matching, callee)->index];
        if (extra_calls > source->extra_calls)
            *source =
                (Source){matching_find(matching, edge->function), base_calls, extra_calls, NULL};
    }
    return sources;
}

/* Whether the caller makes more calls only because it gets more. */
static bool hands_on(const Source *source) {
    const Match *caller = source->caller;
    if (caller->is_helper || caller->presence != IN_BOTH)
        return true;
    double extra_calls = calls_of(caller, HEAD) - calls_of(caller, BASE);
    return source->base_calls * extra_calls > source->extra_calls / 2 * calls_of(caller, BASE);
}

/* A new function answers for itself. So does what main() calls, since to name main() says nothing.
 */
static Match *find_origin(Source *sources, Match *start) {
    Match *below = start->is_helper ? NULL : start;
    for (Source *source = &sources[start->index];; source = &sources[source->caller->index]) {
        Match *caller = source->caller;
        if (!caller || !caller->function || source->climber == start)
            return below;
        source->climber = start;
        if (!hands_on(source)) {
            bool stays_below =
                below && (below->presence == ADDED || g_str_equal(caller->function->name, "main"));
            return stays_below ? below : caller;
        }
        below = caller->is_helper ? below : caller;
    }
}

static bool has_more_calls(const Match *match) {
    return match->presence == IN_BOTH && !match->limits.ignore && !match->calls_are_partial &&
           calls_of(match, BASE) > 0 && calls_of(match, HEAD) > calls_of(match, BASE);
}

static double expected_growth(const Match *match) {
    double base_ns = match->is_helper ? (double)match->change.ns[BASE] + match->hooks_ns[BASE]
                                      : series_typical(match->judged_ns[BASE]);
    return base_ns * (calls_of(match, HEAD) / calls_of(match, BASE) - 1);
}

/* With the hooks of the extra calls, which may be all that there is to measure. */
static double measured_growth(const Judge *judge, const Match *match) {
    return match->change.change_ns.estimate + match->extra_calls * judge->conditions->call_cost_ns;
}

/* Whether its time grew as its calls did. Many more calls with little more time are the same work
 * in smaller pieces. */
static bool is_billed(const Judge *judge, const Match *match) {
    if (!match->origin || match->origin->limits.ignore ||
        series_least(match->calls[HEAD]) <= series_most(match->calls[BASE]))
        return false;
    bool has_moved = match->change.explained && match->change.verdict == VERDICT_PASS;
    return match->is_helper ||
           (!has_moved && measured_growth(judge, match) > expected_growth(match) / 2);
}

static bool is_explained_by_calls(const Judge *judge, const Match *match) {
    return expected_growth(match) > measured_growth(judge, match) / 2;
}

static void add_to_bill(const Judge *judge, Bill *bill, const Match *match) {
    double expected_ns = expected_growth(match);
    bool is_exact = !match->change.calls_vary && !match->counted_by_census;
    bill->is_exact = is_exact && (bill->is_exact || !bill->costliest);
    bill->expected_ns += expected_ns;
    if (!match->is_helper)
        bill->measured_ns += MIN(measured_growth(judge, match), 2 * expected_ns);
    else if (!bill->has_helpers)
        bill->measured_ns += MAX(0, measured_growth(judge, match->origin));
    bill->has_helpers |= match->is_helper;
    bill->is_sure |=
        match->change.verdict == VERDICT_REGRESSION && is_explained_by_calls(judge, match);
    if (!bill->costliest || expected_ns > bill->costliest_ns) {
        bill->costliest = match;
        bill->costliest_ns = expected_ns;
    }
}

/* Counts that never varied confirm a growth that noise, or the cost of their hooks, has left in
 * doubt. Counts that take one of two values look like that in 1 of 4^n comparisons of n runs. */
static Verdict verdict_on_bill(const Judge *judge, const Matching *matching, const Bill *bill) {
    const Match *match = bill->costliest;
    double base_ns = bill->costliest_ns / (calls_of(match, HEAD) / calls_of(match, BASE) - 1);
    double limit_ns = judge_limit_ns(judge, match, base_ns);
    unsigned runs = MIN(match->calls[BASE].count, match->calls[HEAD].count);
    if (bill->is_sure)
        return VERDICT_REGRESSION;
    if (isinf(judge_limit_ns(judge, match->origin, 0)) || bill->expected_ns <= limit_ns ||
        bill->measured_ns <= MAX(limit_ns, bill->expected_ns / 2))
        return VERDICT_PASS;
    if (matching->total->change.verdict == VERDICT_REGRESSION)
        return VERDICT_REGRESSION;
    if (!bill->is_exact || (runs == 1 && judge->conditions->threaded))
        return VERDICT_PASS;
    double risk =
        judge->look.risk * EXACT_COUNTS_RISK_SHARE *
        MIN(1, bill->expected_ns / (2 * series_typical(matching->total->judged_ns[HEAD])));
    return judge->look.uses_rules_of_thumb || pow(4, -(double)runs) <= risk ? VERDICT_REGRESSION
                                                                            : VERDICT_INCONCLUSIVE;
}

static void present_bill(const Judge *judge, Match *origin, const Bill *bill, Verdict verdict) {
    Change *change = &origin->change;
    const Match *callee = bill->costliest;
    if (verdict == VERDICT_PASS || verdict < change->verdict)
        return;
    change_set_verdict(change, verdict);
    if (verdict == VERDICT_INCONCLUSIVE)
        change->runs_needed = MAX(2 * ENOUGH_RUNS, origin->calls[HEAD].count + 1);
    if (has_more_calls(origin) && origin->origin == origin)
        judge_explain(judge, change, "it is called more often");
    else
        judge_explain(judge, change,
                      "it causes more calls, which take %s, most of all of %s (%s to %s)",
                      format_duration(llround(bill->measured_ns)).text,
                      callee->function->short_name, format_count(callee->change.calls[BASE]).text,
                      format_count(callee->change.calls[HEAD]).text);
}

void extra_calls_blame(const Judge *judge, const Matching *matching, DigestSet *const sets[SIDES]) {
    const GPtrArray *matches = matching->matches;
    g_autofree Source *sources = NULL;
    g_autofree Bill *bills = g_new0(Bill, matches->len);
    g_autoptr(GPtrArray) billed = g_ptr_array_new();
    for (guint i = 0; i < matches->len; i++) {
        Match *match = matches->pdata[i];
        if (!has_more_calls(match))
            continue;
        sources = sources ? sources : find_sources(matching, sets);
        match->origin = find_origin(sources, match);
        /* A helper is billed only if its own caller is the origin. Else that caller's time has it.
         */
        const Match *caller = match;
        for (guint step = 0; caller && caller->is_helper && step < matches->len; step++)
            caller = sources[caller->index].caller;
        if (!judge->conditions->times_comparable || !is_billed(judge, match) ||
            (match->is_helper &&
             (!caller || caller != match->origin || caller->presence != IN_BOTH)))
            continue;
        add_to_bill(judge, &bills[match->origin->index], match);
        g_ptr_array_add(billed, match);
    }
    g_autofree Verdict *verdicts = g_new0(Verdict, matches->len);
    for (guint i = 0; i < matches->len; i++)
        if (bills[i].costliest)
            verdicts[i] = verdict_on_bill(judge, matching, &bills[i]);
    for (guint i = 0; i < billed->len; i++) {
        Match *match = billed->pdata[i];
        if (match->is_helper || match->origin == match ||
            match->change.verdict < VERDICT_INCONCLUSIVE ||
            verdicts[match->origin->index] != VERDICT_REGRESSION ||
            !is_explained_by_calls(judge, match))
            continue;
        change_set_verdict(&match->change, VERDICT_PASS);
        judge_explain(judge, &match->change, "its extra calls come from %s",
                      match->origin->function->short_name);
    }
    for (guint i = 0; i < matches->len; i++)
        if (bills[i].costliest)
            present_bill(judge, matches->pdata[i], &bills[i], verdicts[i]);
}
