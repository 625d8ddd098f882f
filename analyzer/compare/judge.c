#include "compare/judge.h"

#include <math.h>

/* A few page faults or interrupts cost this much. */
#define LEAST_LIMIT_NS 100e3
#define LEAST_LIMIT_SAMPLES 4 /* in a single run */

/* How wrong the estimate of the hooks' cost may be. It matters only where call counts differ. */
#define HOOK_COST_DOUBT 0.5

/* A gross change, which needs no statistics: this factor, and this share of the program's time. */
#define GROSS_FACTOR 2.0
#define GROSS_SHARE 0.05
#define GROSS_LEAST_NS 1e6
#define TIME_SLICES_NS 15e6

/* The part of the allowance for the machine that remains when its drift is taken out: a change of
 * machine does not affect all code alike. */
#define UNEVEN_DRIFT (1 / 3.0)

/* By rule of thumb, a change is sure if it stays one when its interval is this many times as wide.
 */
#define THUMB_STRETCH 5

/* In floors: how large a growth may stay in doubt without holding up the whole, in any function
 * and in a small one; and the most time that a small one has. */
enum { MINOR_GROWTH = 2, MINOR_GROWTH_IF_SMALL = 4, SMALL_FUNCTION = 10 };

/* The same in limits, for a function that shows no sign of growth. */
#define MINOR_LIMITS 1.5

void judge_explain(const Judge *judge, Change *change, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    change->reason = g_string_chunk_insert_const(judge->text, reason);
    change->explained = true;
}

static void forget_reason(Change *change) {
    change->reason = "";
    change->explained = false;
}

void change_set_verdict(Change *change, Verdict verdict) {
    change->verdict = verdict;
    change->is_minor = false;
    change->runs_needed = 0;
}

static unsigned fewest_runs(const Series series[SIDES]) {
    return MIN(series[BASE].count, series[HEAD].count);
}

static double extra_hooks_ns(const Conditions *conditions, const Match *match) {
    return match->extra_calls * conditions->call_cost_ns;
}

static Reading read_times(const Judge *judge, const Match *match, const Series times[SIDES],
                          Test test) {
    const Conditions *conditions = judge->conditions;
    Estimate estimate = conditions->same_runs
                            ? estimate_exact(0)
                            : estimate_change(times, conditions->paired, test.risk);
    const Interval *likely = &estimate.likely;
    estimate_add(&estimate, -extra_hooks_ns(conditions, match));
    estimate_add(&estimate, -CLAMP(likely->estimate, 0, match->inherited_ns + match->excused_ns));
    /* No number of runs of one side makes a lone baseline sure. */
    if (judge->look.uses_rules_of_thumb && !conditions->paired && isinf(estimate.surely_above) &&
        times[BASE].count + times[HEAD].count >= ENOUGH_RUNS) {
        double margin = THUMB_STRETCH * (likely->high - likely->low) / 2;
        estimate.surely_above = likely->estimate - margin;
        estimate.surely_below = likely->estimate + margin;
    }
    return reading_of(estimate, test);
}

static Reading read_steady_times(const Judge *judge, const Match *match, Test test) {
    Series times[SIDES];
    drift_remove(judge->drift, match, times);
    test.allowance *= UNEVEN_DRIFT;
    Reading reading = read_times(judge, match, times, test);
    g_free(times[BASE].values);
    g_free(times[HEAD].values);
    return reading;
}

/* Taking drift out assumes that most functions did not change. If most got faster, the others would
 * look slower, and the reverse; so the times as measured must bear the result out. */
static bool is_borne_out(const Reading *steady, const Reading *measured, bool paired) {
    const Interval *plain = &measured->estimate.likely;
    double limit = measured->test.limit;
    switch (steady->verdict) {
    case VERDICT_REGRESSION:
        return plain->estimate > limit && (!paired || plain->low > 0);
    case VERDICT_IMPROVEMENT:
        return plain->estimate < -limit && (!paired || plain->high < 0);
    default:
        return plain->estimate <= limit + measured->test.allowance;
    }
}

static Reading choose_reading(Reading steady, Reading measured, bool paired) {
    bool holds = is_borne_out(&steady, &measured, paired);
    if (steady.verdict == VERDICT_REGRESSION && holds)
        return steady;
    /* The machine may have got faster between unpaired sides, and hidden a real slowdown. */
    if (steady.verdict == VERDICT_REGRESSION && !paired) {
        steady.verdict = VERDICT_INCONCLUSIVE;
        return steady;
    }
    bool is_suspect = steady.verdict == VERDICT_INCONCLUSIVE &&
                      steady.estimate.likely.estimate > steady.test.limit;
    switch (measured.verdict) {
    case VERDICT_INCONCLUSIVE:
        return holds || is_suspect ? steady : measured;
    case VERDICT_PASS:
        return holds && steady.verdict != VERDICT_INCONCLUSIVE ? steady : measured;
    default:
        return measured;
    }
}

/* What a busy machine could have added to the `slower` side, where pre-emption was not recorded. A
 * new sleep looks the same, so a function gets the benefit of the doubt only as far as the other
 * side also left the processor. */
static double scheduling_doubt(const Conditions *conditions, const Match *match, Side slower) {
    double own = conditions->off_cpu_ns[slower], other = conditions->off_cpu_ns[!slower];
    if (isinf(own) || isinf(other))
        return TIME_SLICES_NS;
    return match->function ? MIN(own, MAX(other, TIME_SLICES_NS)) : own;
}

/* `change_ns` is the more cautious of the readings. */
static bool is_gross(const Conditions *conditions, const Match *match, double change_ns) {
    Side slower = change_ns > 0 ? HEAD : BASE;
    double faster_ns = series_most(match->judged_ns[!slower]);
    double least_ns = MAX(GROSS_LEAST_NS, GROSS_SHARE * conditions->work_ns);
    double gap_ns = MIN(fabs(change_ns), series_least(match->judged_ns[slower]) - faster_ns);
    return gap_ns > (GROSS_FACTOR - 1) * faster_ns && gap_ns > match->change.limit_ns &&
           gap_ns > MAX(least_ns, ENOUGH_RUNS * conditions->resolution_ns) &&
           gap_ns > scheduling_doubt(conditions, match, slower);
}

static void judge_by_size(const Judge *judge, Match *match, double measured_ns, double steady_ns) {
    Change *change = &match->change;
    double cautious_ns = fabs(measured_ns) < fabs(steady_ns) ? measured_ns : steady_ns;
    if (measured_ns * steady_ns > 0 && is_gross(judge->conditions, match, cautious_ns)) {
        change->verdict = cautious_ns > 0 ? VERDICT_REGRESSION : VERDICT_IMPROVEMENT;
        judge_explain(judge, change, "too large a change for noise");
    }
}

double judge_limit_ns(const Judge *judge, const Match *match, double base_ns) {
    const Conditions *conditions = judge->conditions;
    if (isinf(match->limits.threshold) || isinf(match->limits.floor) || match->limits.ignore)
        return INFINITY;
    double samples = LEAST_LIMIT_SAMPLES / sqrt(fewest_runs(match->self_ns));
    double least_ns = MAX(LEAST_LIMIT_NS, samples * conditions->resolution_ns);
    double floor_ns = match->limits.floor * conditions->work_ns;
    return MAX(match->limits.threshold * base_ns, MAX(floor_ns, least_ns));
}

/* No time can fall by more than all of it. */
static Interval within_reason(Interval interval, const Change *change) {
    double least_ns = -(double)change->charged_ns[BASE];
    interval.estimate = MAX(interval.estimate, least_ns);
    if (isfinite(interval.low)) {
        interval.low = MAX(interval.low, least_ns);
        interval.high = MAX(interval.high, least_ns);
    }
    return interval;
}

/* While more runs can be had, only a doubt that leans towards a pass is let go. */
static bool is_minor(const Judge *judge, const Match *match) {
    const Change *change = &match->change;
    double floor_ns = match->limits.floor * judge->conditions->work_ns;
    if (!match->function || change_is_probable_growth(change) ||
        (!judge->look.is_last && change->change_ns.estimate > change->limit_ns))
        return false;
    if (change->change_ns.low <= 0 && change->change_ns.high <= MINOR_LIMITS * change->limit_ns)
        return true;
    bool is_small = series_typical(match->judged_ns[BASE]) <= SMALL_FUNCTION * floor_ns;
    double floors = !is_small             ? MINOR_GROWTH
                    : judge->look.is_last ? SMALL_FUNCTION
                                          : MINOR_GROWTH_IF_SMALL;
    return change->change_ns.high <= floors * floor_ns;
}

static void describe(Match *match) {
    Change *change = &match->change;
    *change = (Change){.function = match->function,
                       .presence = match->presence,
                       .reason = "",
                       .is_helper = match->is_helper,
                       .calls_are_partial = match->calls_are_partial,
                       .counted_once = match->counted_by_census,
                       .limit_ns = INFINITY};
    for (Side side = BASE; side < SIDES; side++) {
        change->ns[side] = llround(series_typical(match->self_ns[side]));
        change->charged_ns[side] =
            match->is_helper ? change->ns[side] : llround(series_typical(match->charged_ns[side]));
        change->calls[side] = llround(series_median(match->calls[side]));
        change->calls_vary |= match->calls_are_partial || series_varies(match->calls[side]);
        double charged_ns = (double)change->charged_ns[side];
        double hooks_ns = match->is_helper ? match->hooks_ns[side]
                                           : series_typical(match->judged_ns[side]) - charged_ns;
        change->mostly_hooks |= hooks_ns > charged_ns + 1;
    }
}

static Reading read_match(const Judge *judge, Match *match) {
    const Conditions *conditions = judge->conditions;
    Change *change = &match->change;
    double base_ns = series_typical(match->judged_ns[BASE]);
    change->limit_ns = judge_limit_ns(judge, match, base_ns) +
                       HOOK_COST_DOUBT * fabs(extra_hooks_ns(conditions, match));

    bool corrects = judge->drift && match->function;
    Test test = {change->limit_ns, conditions->machine_allowance * base_ns,
                 match->risk / (1 + corrects)};
    Reading measured = read_times(judge, match, match->judged_ns, test);
    Reading steady = corrects ? read_steady_times(judge, match, test) : measured;
    Reading reading = corrects ? choose_reading(steady, measured, conditions->paired) : measured;
    change->change_ns = within_reason(reading.estimate.likely, change);
    change->verdict = reading.verdict;

    if (change->verdict != VERDICT_INCONCLUSIVE && change->verdict != VERDICT_PASS)
        return reading;
    bool may_guess = judge->look.uses_rules_of_thumb;
    if ((match->function || may_guess) && series_most(match->judged_ns[HEAD]) <= change->limit_ns)
        change->verdict = VERDICT_PASS;
    if (may_guess && (isinf(reading.estimate.surely_above) || fewest_runs(match->self_ns) == 1))
        judge_by_size(judge, match, measured.estimate.likely.estimate,
                      steady.estimate.likely.estimate);
    return reading;
}

void judge_time(const Judge *judge, Match *match) {
    const Conditions *conditions = judge->conditions;
    Change *change = &match->change;
    describe(match);
    if (match->is_helper) {
        Estimate estimate = estimate_change(match->self_ns, conditions->paired, INTERVAL_RISK);
        change->change_ns = within_reason(estimate.likely, change);
        return;
    }
    Reading reading = read_match(judge, match);
    if (match->limits.ignore) {
        judge_explain(judge, change, "ignored by the budget");
    } else if (match->presence != IN_BOTH) {
        change->verdict = VERDICT_PASS; /* its callers answer for it */
        forget_reason(change);
    } else if (!conditions->times_comparable && isfinite(change->limit_ns)) {
        double most_ns = (double)MAX(change->charged_ns[BASE], change->charged_ns[HEAD]);
        bool is_negligible = most_ns <= change->limit_ns && match->function;
        change->verdict = is_negligible ? VERDICT_PASS : VERDICT_INCONCLUSIVE;
        forget_reason(change);
    } else if (change->verdict == VERDICT_INCONCLUSIVE) {
        change->runs_needed = reading_runs_needed(&reading, fewest_runs(match->self_ns));
        change->is_minor = is_minor(judge, match);
    }
}
