#include "compare/ceilings.h"

#include <math.h>

#include "base/units.h"

/* Whether the verdict rose, and so needs a new reason. */
static bool raise_verdict(Change *change, Verdict verdict) {
    if (verdict < VERDICT_INCONCLUSIVE || (verdict <= change->verdict && !change->is_minor))
        return false;
    change_set_verdict(change, verdict);
    return true;
}

/* A billionth more, so that rounding cannot fail a count that is just at its limit. */
static double extra_calls_allowed(const Match *match, double base) {
    return match->limits.calls_increase * base * (1 + 1e-9);
}

static void judge_calls(const Judge *judge, Match *match, double risk) {
    const Change *own = &match->change;
    double base = (double)own->calls[BASE], percent = 100 * match->limits.calls_increase;
    if (isinf(percent) || match->presence != IN_BOTH || base == 0)
        return;
    Estimate estimate = own->calls_vary
                            ? estimate_change(match->calls, judge->conditions->paired, risk)
                            : estimate_exact((double)own->calls[HEAD] - base);
    Reading reading = reading_of(estimate, (Test){extra_calls_allowed(match, base), 0, risk});
    Match *origin = match->origin && match->origin != match ? match->origin : NULL;
    bool blames_origin = origin && match->is_helper && !origin->limits.ignore;
    Change *change = blames_origin ? &origin->change : &match->change;
    if (!raise_verdict(change, reading.verdict))
        return;
    if (reading.verdict == VERDICT_INCONCLUSIVE)
        change->runs_needed =
            reading_runs_needed(&reading, MIN(match->calls[BASE].count, match->calls[HEAD].count));
    const char *grew = reading.verdict == VERDICT_REGRESSION ? "grew" : "vary, and may have grown";
    if (blames_origin)
        judge_explain(judge, change, "its calls of %s %s by more than %g%%",
                      match->function->short_name, grew, percent);
    else
        judge_explain(judge, change, "calls %s by more than %g%%%s%s", grew, percent,
                      origin ? ", through " : "", origin ? origin->function->short_name : "");
}

/* A new name must not carry more calls past the limit, but it may be other code altogether. */
static void judge_replacement(const Judge *judge, const Match *host) {
    Match *old = host->guest[BASE], *new = host->guest[HEAD];
    if (!old || !new || new->limits.ignore)
        return;
    double base = series_most(old->calls[BASE]), head = series_least(new->calls[HEAD]);
    if (base > 0 && head - base > extra_calls_allowed(new, base) &&
        raise_verdict(&new->change, VERDICT_INCONCLUSIVE))
        judge_explain(judge, &new->change, "it has %s calls, and may replace %s, which had %s",
                      format_count(llround(head)).text, old->function->short_name,
                      format_count(llround(base)).text);
}

typedef enum { CEILING_CALLS, CEILING_SELF, CEILING_TOTAL } CeilingKind;

static Verdict against_ceiling(Series series, double ceiling, bool trusts_one_run) {
    Interval interval = estimate_level(series);
    if (series.count == 1 && trusts_one_run)
        interval.low = interval.high = interval.estimate;
    if (interval.high <= ceiling)
        return VERDICT_PASS;
    return interval.low > ceiling ? VERDICT_REGRESSION : VERDICT_INCONCLUSIVE;
}

static void judge_ceiling(const Judge *judge, Change *change, Series series, double ceiling,
                          CeilingKind kind) {
    static const char *const names[] = {
        [CEILING_CALLS] = "calls", [CEILING_SELF] = "self time", [CEILING_TOTAL] = "total time"};
    bool is_count = kind == CEILING_CALLS;
    bool trusts_one_run = is_count || judge->look.uses_rules_of_thumb;
    if (isinf(ceiling) || !raise_verdict(change, against_ceiling(series, ceiling, trusts_one_run)))
        return;
    int64_t level = llround(series_typical(series)), most = llround(MIN(ceiling, 1e18));
    judge_explain(judge, change, "%s of %s %s the budget of %s", names[kind],
                  (is_count ? format_count(level) : format_duration(level)).text,
                  change->verdict == VERDICT_REGRESSION ? "over" : "too near",
                  (is_count ? format_count(most) : format_duration(most)).text);
}

void judge_ceilings(const Judge *judge, Match *match, double risk) {
    Change *change = &match->change;
    if (match->limits.ignore || !judge->conditions->calls_comparable)
        return;
    if (!match->calls_are_partial) {
        judge_calls(judge, match, risk);
        judge_ceiling(judge, change, match->calls[HEAD], match->limits.calls, CEILING_CALLS);
    } else if (isfinite(MIN(match->limits.calls_increase, match->limits.calls)) &&
               raise_verdict(change, VERDICT_INCONCLUSIVE)) {
        judge_explain(judge, change,
                      "its calls have a limit, but --overhead stopped counting them");
    }
    judge_replacement(judge, match);
    judge_ceiling(judge, change, match->self_ns[HEAD], match->limits.self_ns, CEILING_SELF);
    judge_ceiling(judge, change, match->total_ns[HEAD], match->limits.total_ns, CEILING_TOTAL);
}
