#include "compare/compare.h"

#include <math.h>

#include "compare/ceilings.h"
#include "compare/counted.h"
#include "compare/extra_calls.h"
#include "compare/layout.h"
#include "compare/library.h"
#include "compare/moves.h"
#include "compare/soundness.h"
#include "compare/typical.h"
#include "compare/waiting.h"

/* How the risk is divided. The functions share theirs by their time, so that thousands of small
 * ones do not blunt the test of those that matter. */
#define TOTAL_RISK_SHARE 0.3
#define TIMES_RISK_SHARE 0.6
#define CALLS_RISK_SHARE (1 - TOTAL_RISK_SHARE - TIMES_RISK_SHARE - EXACT_COUNTS_RISK_SHARE)

static void add_series(Series sum, Series part) {
    for (unsigned run = 0; run < sum.count; run++)
        sum.values[run] += part.values[run];
}

static void warn_of_budget(const Matching *matching, const Budget *budget, GPtrArray *warnings) {
    g_autoptr(GPtrArray) functions = matching_functions(matching);
    budget_warn_unmatched(budget, functions, warnings);
}

static void sum_total(Matching *matching) {
    Match *total = matching->total;
    for (guint i = 0; i < matching->matches->len; i++) {
        const Match *match = matching->matches->pdata[i];
        if (match->limits.ignore)
            continue;
        total->calls_are_partial |= match->calls_are_partial;
        for (Side side = BASE; side < SIDES; side++) {
            add_series(total->self_ns[side], match->charged_ns[side]);
            add_series(total->total_ns[side], match->charged_ns[side]);
            add_series(total->charged_ns[side], match->charged_ns[side]);
            add_series(total->judged_ns[side], match->judged_ns[side]);
            add_series(total->calls[side], match->calls[side]);
        }
    }
}

static double weight_of(const Match *match) {
    if (match->presence != IN_BOTH || match->is_helper)
        return 0; /* its callers are tested in its place */
    /* Of both sides' runs as one, so that it does not depend on which side had which. */
    const Series *times = match->judged_ns;
    unsigned count = times[BASE].count + times[HEAD].count;
    g_autofree double *all = g_new(double, count);
    memcpy(all, times[BASE].values, times[BASE].count * sizeof *all);
    memcpy(all + times[BASE].count, times[HEAD].values, times[HEAD].count * sizeof *all);
    return 1 + series_typical((Series){all, count});
}

/* ---- Blame ---- */

/* By how much the guests changed the time that is charged to their host. */
static double change_by_guests(const Match *host) {
    return host->guests_ns[HEAD] - host->guests_ns[BASE];
}

static void drop_guests(Match *host) {
    Change *change = &host->change;
    for (Side side = BASE; side < SIDES; side++)
        change->charged_ns[side] =
            MAX(0, change->charged_ns[side] - llround(host->guests_ns[side]));
    double own_ns = (double)(change->charged_ns[HEAD] - change->charged_ns[BASE]);
    change->change_ns = (Interval){own_ns, -INFINITY, INFINITY};
}

/* A host answers for its added and removed callees, but where its own time did not change, the
 * verdict is theirs. */
static void pass_verdict_to_guest(const Judge *judge, Match *host) {
    Change *change = &host->change;
    Side side = change->verdict == VERDICT_IMPROVEMENT ? BASE : HEAD;
    Match *guest = host->guest[side];
    double own_ns =
        (double)(change->charged_ns[HEAD] - change->charged_ns[BASE]) - change_by_guests(host);
    if (change->verdict == VERDICT_PASS || change->is_minor || !guest ||
        (host->function && fabs(own_ns) > fabs(change_by_guests(host))))
        return;
    if (change->verdict > guest->change.verdict) {
        change_set_verdict(&guest->change, change->verdict);
        guest->change.runs_needed = change->runs_needed;
        if (host->guest[!side])
            judge_explain(judge, &guest->change, "%s %s", side == HEAD ? "replaces" : "replaced by",
                          host->guest[!side]->function->short_name);
        else if (host->function)
            judge_explain(judge, &guest->change, "%s %s",
                          side == HEAD ? "called below" : "was called below",
                          host->function->short_name);
    }
    change_set_verdict(change, VERDICT_PASS);
    drop_guests(host);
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

static void explain_doubt(const Judge *judge, Match *match) {
    Change *change = &match->change;
    if (change->verdict == VERDICT_INCONCLUSIVE && !change->explained &&
        match->blocked_ns[HEAD] > (double)change->charged_ns[HEAD] / 2)
        judge_explain(judge, change, "it mostly waits, which --clock cpu leaves out");
}

static void share_risk(Matching *matching, double risk) {
    const GPtrArray *matches = matching->matches;
    double weights = matching->outside->risk = weight_of(matching->outside);
    for (guint i = 0; i < matches->len; i++) {
        Match *match = matches->pdata[i];
        weights += match->risk = weight_of(match);
    }
    matching->total->risk = risk * TOTAL_RISK_SHARE;
    matching->outside->risk *= risk * TIMES_RISK_SHARE / weights;
    for (guint i = 0; i < matches->len; i++)
        ((Match *)matches->pdata[i])->risk *= risk * TIMES_RISK_SHARE / weights;
}

static void judge_all(const Judge *judge, Matching *matching, DigestSet *const sets[SIDES]) {
    const GPtrArray *matches = matching->matches;
    share_risk(matching, judge->look.risk);
    judge_time(judge, matching->total);
    judge_time(judge, matching->outside);
    for (guint i = 0; i < matches->len; i++)
        judge_time(judge, matches->pdata[i]);

    if (judge->conditions->threaded)
        waiting_excuse(judge, matching, sets[HEAD]);
    pass_verdict_to_guest(judge, matching->outside);
    for (guint i = 0; i < matches->len; i++) {
        pass_verdict_to_guest(judge, matches->pdata[i]);
        explain_moves(judge, matches->pdata[i]);
    }
    extra_calls_blame(judge, matching, sets);

    double count_risk = judge->look.risk * CALLS_RISK_SHARE / (matches->len + 1);
    judge_ceilings(judge, matching->total, count_risk);
    for (guint i = 0; i < matches->len; i++) {
        judge_ceilings(judge, matches->pdata[i], count_risk);
        explain_doubt(judge, matches->pdata[i]);
        layout_explain(judge, matches->pdata[i]);
    }
    Change *total = &matching->total->change;
    if (!judge->conditions->calls_comparable)
        change_set_verdict(total, VERDICT_INCONCLUSIVE);
    if (total->verdict == VERDICT_INCONCLUSIVE && judge->conditions->times_comparable &&
        judge->look.counted &&
        counted_verdict(judge->look.counted, matching->total->limits.threshold) ==
            VERDICT_REGRESSION) {
        change_set_verdict(total, VERDICT_REGRESSION);
        judge_explain(judge, total, "%s grew beyond the threshold in every run",
                      judge->look.counted->event);
    }
}

/* ---- The result ---- */

static int compare_concern(const void *left, const void *right) {
    const Change *a = left, *b = right;
    if (a->verdict != b->verdict)
        return a->verdict > b->verdict ? -1 : 1;
    if (a->may_be_layout != b->may_be_layout)
        return a->may_be_layout ? 1 : -1;
    bool a_is_library = a->is_helper || authorship_of(a->function) == CODE_LIBRARY;
    bool b_is_library = b->is_helper || authorship_of(b->function) == CODE_LIBRARY;
    if (a_is_library != b_is_library)
        return a_is_library ? 1 : -1;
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
        if (!change->is_minor)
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
        if (!change->is_minor)
            comparison->verdict = MAX(comparison->verdict, change->verdict);
    }
    if (comparison->verdict == VERDICT_INCONCLUSIVE)
        comparison->runs_needed = runs_to_verdict(comparison);
    g_array_sort(comparison->changes, compare_concern);
}

Comparison *compare_runs(DigestSet *const sets[SIDES], const Budget *budget, Look look) {
    Comparison *comparison = comparison_new();
    Conditions conditions = conditions_of(sets, comparison->warnings);
    g_autoptr(Matching) matching = matching_new(sets, budget, conditions.knows_waiting);
    warn_of_budget(matching, budget, comparison->warnings);
    sum_total(matching);
    soundness_check(&conditions, sets, matching, look, comparison->warnings);
    moves_trace(matching, sets);
    g_autoptr(Drift) drift = drift_measure(matching, conditions.work_ns);
    judge_all(&(Judge){&conditions, look, drift, comparison->text}, matching, sets);

    for (Side side = BASE; side < SIDES; side++) {
        comparison->runs[side] = sets[side]->runs->len;
        comparison->profiles[side] = typical_profile(matching, side, sets[side]);
    }
    typical_find_growth(matching, comparison->profiles);
    comparison->paired = conditions.paired;
    comparison->samples_busiest = sets[HEAD]->census != NULL;
    comparison->refusal = conditions.refusal;
    if (look.counted)
        comparison->counted = *look.counted;
    comparison->threshold = budget_defaults(budget).threshold;
    comparison->machine_allowance = conditions.machine_allowance;
    comparison->without_preemption = conditions.knows_waiting;
    collect(comparison, matching);
    return comparison;
}
