#include "compare/compare.h"

#include <math.h>

#include "compare/judge.h"
#include "compare/moves.h"
#include "compare/typical.h"

/* How the risk is divided. The functions share theirs by their time, so that thousands of small
 * ones do not blunt the test of those that matter. */
#define TOTAL_RISK_SHARE 0.3
#define TIMES_RISK_SHARE 0.6
#define CALLS_RISK_SHARE 0.1

static void add_series(Series sum, Series part) {
    for (unsigned run = 0; run < sum.count; run++)
        sum.values[run] += part.values[run];
}

static void set_limits(Matching *matching, const Budget *budget, GPtrArray *warnings) {
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    for (guint i = 0; i < matching->matches->len; i++) {
        Match *match = matching->matches->pdata[i];
        match->limits = budget_limits(budget, match->function);
        g_ptr_array_add(functions, (void *)match->function);
    }
    budget_warn_unmatched(budget, functions, warnings);
    matching->outside->limits = budget_defaults(budget);
    matching->total->limits = budget_limits(budget, NULL);
    matching->total->limits.floor = 0;
}

static void sum_total(Matching *matching) {
    Match *total = matching->total;
    for (guint i = 0; i < matching->matches->len; i++) {
        const Match *match = matching->matches->pdata[i];
        if (match->limits.ignore)
            continue;
        for (Side side = BASE; side < SIDES; side++) {
            add_series(total->self_ns[side], match->self_ns[side]);
            add_series(total->total_ns[side], match->self_ns[side]);
            add_series(total->judged_ns[side], match->judged_ns[side]);
            add_series(total->calls[side], match->calls[side]);
            total->hooks_ns[side] += match->hooks_ns[side];
        }
    }
    total->extra_calls = series_typical(total->calls[HEAD]) - series_typical(total->calls[BASE]);
}

static double weight_of(const Match *match) {
    return 1 + series_typical(match->judged_ns[BASE]) + series_typical(match->judged_ns[HEAD]);
}

/* ---- Blame ---- */

/* A host answers for its added and removed callees, but where its own time did not change, the
 * verdict is theirs. */
static void pass_verdict_to_guest(const Judge *judge, Match *host) {
    Change *change = &host->change;
    Side side = change->verdict == VERDICT_IMPROVEMENT ? BASE : HEAD;
    Match *guest = host->guest[side];
    double own_ns = (double)(change->ns[HEAD] - change->ns[BASE]);
    double estimate_ns = change->change_ns.estimate;
    if (change->verdict == VERDICT_PASS || !guest ||
        (host->function && fabs(own_ns) > fabs(estimate_ns - own_ns)))
        return;
    if (change->verdict > guest->change.verdict) {
        guest->change.verdict = change->verdict;
        guest->change.runs_needed = change->runs_needed;
        if (host->guest[!side])
            judge_explain(judge, &guest->change, "%s %s", side == HEAD ? "replaces" : "replaced by",
                          host->guest[!side]->function->short_name);
    }
    change->verdict = VERDICT_PASS;
    change->runs_needed = 0;
    judge_explain(judge, change, "the change is in %s", guest->function->short_name);
}

static void explain_moves(const Judge *judge, Match *host) {
    Change *change = &host->change;
    double own_ns = (double)(change->ns[HEAD] - change->ns[BASE]);
    if (change->verdict != VERDICT_PASS || change->explained || fabs(own_ns) <= change->limit_ns)
        return;
    const Match *guest = host->guest[own_ns > 0 ? BASE : HEAD];
    if (guest)
        judge_explain(judge, change, "time moved %s %s", own_ns > 0 ? "here from" : "to",
                      guest->function->short_name);
    else if (own_ns > 0 && host->inherited_ns > own_ns / 2)
        judge_explain(judge, change, "time moved here from its callees");
}

static bool grew_by_waiting(const Match *match) {
    double waiting_ns = match->blocked_ns[HEAD] - match->blocked_ns[BASE];
    return waiting_ns > match->change.change_ns.estimate / 2;
}

/* A thread that waits for a slower one is not the cause. */
static void excuse_waiters(const Judge *judge, const Matching *matching) {
    bool has_cause = false;
    for (guint i = 0; i < matching->matches->len; i++) {
        const Match *match = matching->matches->pdata[i];
        has_cause |= match->change.verdict == VERDICT_REGRESSION && !grew_by_waiting(match);
    }
    for (guint i = 0; has_cause && i < matching->matches->len; i++) {
        Match *match = matching->matches->pdata[i];
        if (match->change.verdict >= VERDICT_INCONCLUSIVE && grew_by_waiting(match)) {
            match->change.verdict = VERDICT_PASS;
            judge_explain(judge, &match->change,
                          "it waits longer, while another thread got slower");
        }
    }
}

static void explain_doubt(const Judge *judge, Match *match) {
    Change *change = &match->change;
    if (change->verdict == VERDICT_INCONCLUSIVE && !change->explained &&
        match->blocked_ns[HEAD] > (double)change->ns[HEAD] / 2)
        judge_explain(judge, change, "it mostly waits, which --clock cpu leaves out");
}

static void judge_all(const Judge *judge, Matching *matching, double risk) {
    const GPtrArray *matches = matching->matches;
    double weights = weight_of(matching->outside);
    for (guint i = 0; i < matches->len; i++)
        weights += weight_of(matches->pdata[i]);
    double risk_per_weight = risk * TIMES_RISK_SHARE / weights;

    judge_time(judge, matching->total, risk * TOTAL_RISK_SHARE);
    judge_time(judge, matching->outside, risk_per_weight * weight_of(matching->outside));
    for (guint i = 0; i < matches->len; i++)
        judge_time(judge, matches->pdata[i], risk_per_weight * weight_of(matches->pdata[i]));

    pass_verdict_to_guest(judge, matching->outside);
    for (guint i = 0; i < matches->len; i++) {
        pass_verdict_to_guest(judge, matches->pdata[i]);
        explain_moves(judge, matches->pdata[i]);
    }
    if (judge->conditions->threaded)
        excuse_waiters(judge, matching);

    double count_risk = risk * CALLS_RISK_SHARE / (matches->len + 1);
    judge_limits(judge, matching->total, count_risk);
    for (guint i = 0; i < matches->len; i++) {
        judge_limits(judge, matches->pdata[i], count_risk);
        explain_doubt(judge, matches->pdata[i]);
    }
}

/* ---- The result ---- */

static int compare_concern(const void *left, const void *right) {
    const Change *a = left, *b = right;
    if (a->verdict != b->verdict)
        return a->verdict > b->verdict ? -1 : 1;
    double a_ns = fabs(a->change_ns.estimate), b_ns = fabs(b->change_ns.estimate);
    if (a_ns != b_ns)
        return a_ns > b_ns ? -1 : 1;
    return strcmp(a->function->name, b->function->name);
}

/* A pass needs every doubt settled, but a regression only one. */
static unsigned runs_to_verdict(const Comparison *comparison) {
    unsigned for_all = 0, for_regression = G_MAXUINT;
    for (guint i = 0; i <= comparison->changes->len; i++) {
        const Change *change = comparison_row(comparison, i);
        for_all = MAX(for_all, change->runs_needed);
        if (change->runs_needed && change_is_probable_growth(change))
            for_regression = MIN(for_regression, change->runs_needed);
    }
    return MIN(for_all, for_regression);
}

static void collect(Comparison *comparison, const Matching *matching) {
    comparison->total = matching->total->change;
    comparison->verdict = comparison->total.verdict;
    for (guint i = 0; i < matching->matches->len; i++) {
        const Change *change = &((const Match *)matching->matches->pdata[i])->change;
        g_array_append_val(comparison->changes, *change);
        comparison->verdict = MAX(comparison->verdict, change->verdict);
    }
    if (comparison->verdict == VERDICT_INCONCLUSIVE)
        comparison->runs_needed = runs_to_verdict(comparison);
    g_array_sort(comparison->changes, compare_concern);
}

Comparison *compare_runs(DigestSet *const sets[SIDES], const Budget *budget, double risk) {
    Comparison *comparison = comparison_new();
    Conditions conditions = conditions_of(sets, comparison->warnings);
    g_autoptr(Matching) matching = matching_new(sets, conditions.knows_waiting);
    set_limits(matching, budget, comparison->warnings);
    sum_total(matching);
    moves_trace(matching, sets);
    g_autoptr(Drift) drift = drift_measure(matching, conditions.work_ns);
    judge_all(&(Judge){&conditions, drift, comparison->text}, matching, risk);

    for (Side side = BASE; side < SIDES; side++) {
        comparison->runs[side] = sets[side]->runs->len;
        comparison->profiles[side] = typical_profile(matching, side, sets[side]);
    }
    typical_find_growth(matching, comparison->profiles);
    comparison->paired = conditions.paired;
    comparison->comparable = conditions.times_comparable;
    comparison->threshold = budget_defaults(budget).threshold;
    comparison->machine_allowance = conditions.machine_allowance;
    comparison->without_preemption = conditions.knows_waiting;
    collect(comparison, matching);
    return comparison;
}
