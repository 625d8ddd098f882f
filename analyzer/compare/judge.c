#include "compare/judge.h"

#include <math.h>

#include "base/units.h"

/* A few page faults or interrupts cost this much. */
#define LEAST_LIMIT_NS 100e3
#define LEAST_LIMIT_SAMPLES 4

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

enum { MOST_RUNS_WORTH_MAKING = 10000 };

/* What a change is held against. */
typedef struct {
    double limit;
    double allowance; /* for a bias that more runs would not shrink */
    double risk;
} Test;

typedef struct {
    Estimate estimate;
    Interval interval;
    Test test;
    Verdict verdict;
} Reading;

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

/* An alarm must clear the limit at the usual 95%, and clear zero at the test's far smaller risk.
 * A pass needs no such care: the whole passes only if every part does. */
static Reading read_estimate(Estimate estimate, Test test) {
    Reading reading = {estimate, estimate_interval(estimate), test, VERDICT_INCONCLUSIVE};
    double bar = test.limit + test.allowance;
    if (reading.interval.high <= test.limit)
        reading.verdict = VERDICT_PASS;
    if (reading.interval.low <= bar && reading.interval.high >= -bar)
        return reading;
    if (fabs(estimate.value) - test.allowance > estimate_margin(estimate, test.risk))
        reading.verdict = estimate.value > 0 ? VERDICT_REGRESSION : VERDICT_IMPROVEMENT;
    return reading;
}

/* The runs a side after which the reading would be clear, if its noise stayed the same. */
static unsigned runs_to_settle(const Reading *reading, unsigned runs) {
    if (isinf(reading->estimate.error))
        return ENOUGH_RUNS;
    /* An estimate that noise could explain is more likely to shrink than to hold. */
    double value = reading->interval.low > 0 ? reading->estimate.value : 0;
    double excess = value - reading->test.limit;
    double gap = excess > 0 ? excess - reading->test.allowance : -excess;
    for (unsigned more = runs + 1; gap > 0 && more < MOST_RUNS_WORTH_MAKING; more += more / 8 + 1) {
        Estimate later = {value, reading->estimate.error * sqrt((double)runs / more),
                          reading->estimate.freedom * more / runs};
        if (read_estimate(later, reading->test).verdict != VERDICT_INCONCLUSIVE)
            return more;
    }
    return 0;
}

static unsigned fewest_runs(const Series series[SIDES]) {
    return MIN(series[BASE].count, series[HEAD].count);
}

/* ---- Time ---- */

static double extra_hooks_ns(const Conditions *conditions, const Match *match) {
    return match->extra_calls * conditions->call_cost_ns;
}

static Reading read_times(const Judge *judge, const Match *match, const Series times[SIDES],
                          Test test) {
    const Conditions *conditions = judge->conditions;
    Estimate estimate = estimate_change(times, conditions->paired, conditions->resolution_ns);
    estimate.value -= extra_hooks_ns(conditions, match);
    estimate.value -= CLAMP(estimate.value, 0, match->inherited_ns);
    if (conditions->same_runs)
        estimate.error = 0;
    return read_estimate(estimate, test);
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
    const Interval *plain = &measured->interval;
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
    bool is_suspect =
        steady.verdict == VERDICT_INCONCLUSIVE && steady.estimate.value > steady.test.limit;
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
    double faster_ns = series_median(match->judged_ns[!slower]);
    double least_ns = MAX(GROSS_LEAST_NS, GROSS_SHARE * conditions->work_ns);
    double gap_ns = MIN(fabs(change_ns), series_median(match->judged_ns[slower]) - faster_ns);
    return gap_ns > (GROSS_FACTOR - 1) * faster_ns && gap_ns > match->change.limit_ns &&
           gap_ns > MAX(least_ns, ENOUGH_RUNS * conditions->resolution_ns) &&
           gap_ns > scheduling_doubt(conditions, match, slower);
}

static void judge_by_size(const Judge *judge, Match *match, double measured_ns, double steady_ns) {
    Change *change = &match->change;
    double cautious_ns = fabs(measured_ns) < fabs(steady_ns) ? measured_ns : steady_ns;
    if (series_median(match->judged_ns[HEAD]) <= change->limit_ns)
        change->verdict = VERDICT_PASS;
    if (measured_ns * steady_ns > 0 && is_gross(judge->conditions, match, cautious_ns)) {
        change->verdict = cautious_ns > 0 ? VERDICT_REGRESSION : VERDICT_IMPROVEMENT;
        judge_explain(judge, change, "too large a change for noise");
    }
}

static double limit_of(const Conditions *conditions, const Match *match, double base_ns) {
    if (isinf(match->limits.threshold) || isinf(match->limits.floor) || match->limits.ignore)
        return INFINITY;
    double least_ns = MAX(LEAST_LIMIT_NS, LEAST_LIMIT_SAMPLES * conditions->resolution_ns);
    double floor_ns = match->limits.floor * conditions->work_ns;
    return MAX(match->limits.threshold * base_ns, MAX(floor_ns, least_ns));
}

/* No time can fall by more than all of it. */
static Interval within_reason(Interval interval, double base_ns) {
    interval.estimate = MAX(interval.estimate, -base_ns);
    if (isfinite(interval.low)) {
        interval.low = MAX(interval.low, -base_ns);
        interval.high = MAX(interval.high, -base_ns);
    }
    return interval;
}

void judge_time(const Judge *judge, Match *match, double risk) {
    const Conditions *conditions = judge->conditions;
    Change *change = &match->change;
    *change = (Change){.function = match->function, .presence = match->presence, .reason = ""};
    for (Side side = BASE; side < SIDES; side++) {
        change->ns[side] = llround(series_typical(match->self_ns[side]));
        change->calls[side] = llround(series_median(match->calls[side]));
        change->calls_vary |= series_varies(match->calls[side]);
    }
    double base_ns = series_typical(match->judged_ns[BASE]);
    change->mostly_hooks = match->hooks_ns[BASE] > (double)change->ns[BASE];
    change->limit_ns = limit_of(conditions, match, base_ns) +
                       HOOK_COST_DOUBT * fabs(extra_hooks_ns(conditions, match));

    bool corrects = judge->drift && match->function;
    Test test = {change->limit_ns, conditions->machine_allowance * base_ns, risk / (1 + corrects)};
    Reading measured = read_times(judge, match, match->judged_ns, test);
    Reading steady = corrects ? read_steady_times(judge, match, test) : measured;
    Reading reading = corrects ? choose_reading(steady, measured, conditions->paired) : measured;
    change->change_ns = within_reason(reading.interval, base_ns);
    change->verdict = reading.verdict;

    unsigned runs = fewest_runs(match->self_ns);
    bool may_be_gross = change->verdict == VERDICT_INCONCLUSIVE || change->verdict == VERDICT_PASS;
    if (may_be_gross && runs < ENOUGH_RUNS)
        judge_by_size(judge, match, measured.estimate.value, steady.estimate.value);

    if (match->limits.ignore) {
        judge_explain(judge, change, "ignored by the budget");
    } else if (match->presence != IN_BOTH) {
        change->verdict = VERDICT_PASS; /* its callers answer for it */
        forget_reason(change);
    } else if (!conditions->times_comparable && isfinite(change->limit_ns)) {
        bool is_negligible = (double)MAX(change->ns[BASE], change->ns[HEAD]) <= change->limit_ns;
        change->verdict = is_negligible && match->function ? VERDICT_PASS : VERDICT_INCONCLUSIVE;
        forget_reason(change);
    } else if (change->verdict == VERDICT_INCONCLUSIVE) {
        change->runs_needed = runs_to_settle(&reading, runs);
    }
}

/* ---- Call counts and absolute limits ---- */

/* Whether the verdict rose, and so needs a new reason. */
static bool raise_verdict(Change *change, Verdict verdict) {
    if (verdict < VERDICT_INCONCLUSIVE || verdict <= change->verdict)
        return false;
    change->verdict = verdict;
    return true;
}

static void judge_calls(const Judge *judge, Match *match, double risk) {
    Change *change = &match->change;
    double base = (double)change->calls[BASE], growth = (double)change->calls[HEAD] - base;
    double allowed = match->limits.calls_increase;
    if (isinf(allowed) || match->presence != IN_BOTH || base == 0)
        return;
    Estimate estimate = {.value = growth};
    if (change->calls_vary)
        estimate = estimate_change(match->calls, judge->conditions->paired, 1);
    /* A billionth more, so that rounding cannot fail a count that is just at its limit. */
    Reading reading = read_estimate(estimate, (Test){allowed * base * (1 + 1e-9), 0, risk});
    if (!raise_verdict(change, reading.verdict))
        return;
    change->runs_needed = runs_to_settle(&reading, fewest_runs(match->calls));
    judge_explain(judge, change, "calls %s by more than %g%%",
                  reading.verdict == VERDICT_REGRESSION ? "grew" : "vary, and may have grown",
                  100 * allowed);
}

/* An exact count of extra calls confirms a growth in time that noise, or the cost of their hooks,
 * has left in doubt. */
static void confirm_by_calls(const Judge *judge, Match *match) {
    const Conditions *conditions = judge->conditions;
    Change *change = &match->change;
    bool is_exact = !change->calls_vary && (fewest_runs(match->calls) > 1 || !conditions->threaded);
    if (!match->function || change->verdict == VERDICT_REGRESSION || !is_exact ||
        !conditions->times_comparable || change->calls[BASE] == 0 || change->explained)
        return;
    double growth = (double)change->calls[HEAD] / (double)change->calls[BASE] - 1;
    double base_ns = series_typical(match->judged_ns[BASE]), expected_ns = growth * base_ns;
    double limit_ns = limit_of(conditions, match, base_ns);
    double measured_ns = change->change_ns.estimate + extra_hooks_ns(conditions, match);
    /* Many more calls with little more time are the same work in smaller pieces. */
    if (expected_ns > limit_ns && measured_ns > MAX(limit_ns, expected_ns / 2)) {
        change->verdict = VERDICT_REGRESSION;
        judge_explain(judge, change, "it is called more often");
    }
}

static Verdict against_ceiling(Series series, double ceiling) {
    Estimate level = estimate_level(series, 0);
    Interval interval = estimate_interval(level);
    if (series.count == 1)
        interval.low = interval.high = level.value;
    if (interval.high <= ceiling)
        return VERDICT_PASS;
    return interval.low > ceiling ? VERDICT_REGRESSION : VERDICT_INCONCLUSIVE;
}

typedef enum { CEILING_CALLS, CEILING_SELF, CEILING_TOTAL } CeilingKind;

static void judge_ceiling(const Judge *judge, Change *change, Series series, double ceiling,
                          CeilingKind kind) {
    static const char *const names[] = {
        [CEILING_CALLS] = "calls", [CEILING_SELF] = "self time", [CEILING_TOTAL] = "total time"};
    if (isinf(ceiling) || !raise_verdict(change, against_ceiling(series, ceiling)))
        return;
    bool is_count = kind == CEILING_CALLS;
    int64_t level = llround(series_typical(series)), most = llround(MIN(ceiling, 1e18));
    judge_explain(judge, change, "%s of %s %s the budget of %s", names[kind],
                  (is_count ? format_count(level) : format_duration(level)).text,
                  change->verdict == VERDICT_REGRESSION ? "over" : "too near",
                  (is_count ? format_count(most) : format_duration(most)).text);
}

void judge_limits(const Judge *judge, Match *match, double risk) {
    Change *change = &match->change;
    if (match->limits.ignore)
        return;
    if (!judge->conditions->calls_comparable) {
        if (!match->function)
            raise_verdict(change, VERDICT_INCONCLUSIVE);
        return;
    }
    judge_calls(judge, match, risk);
    judge_ceiling(judge, change, match->calls[HEAD], match->limits.calls, CEILING_CALLS);
    judge_ceiling(judge, change, match->self_ns[HEAD], match->limits.self_ns, CEILING_SELF);
    judge_ceiling(judge, change, match->total_ns[HEAD], match->limits.total_ns, CEILING_TOTAL);
    confirm_by_calls(judge, match);
    if (change->verdict != VERDICT_INCONCLUSIVE)
        change->runs_needed = 0;
}
