#include "compare/reading.h"

#include <math.h>

#include "compare/ranks.h"

enum { MOST_RUNS_WORTH_MAKING = 10000 };

/* An alarm must clear the limit at the usual 95%, and clear zero at the test's far smaller risk.
 * A pass needs no such care: the whole passes only if every part does. */
Reading reading_of(Estimate estimate, Test test) {
    Reading reading = {estimate, test, VERDICT_INCONCLUSIVE};
    double bar = test.limit + test.allowance;
    if (estimate.likely.high <= test.limit)
        reading.verdict = VERDICT_PASS;
    if (estimate.likely.low > bar && estimate.surely_above > test.allowance)
        reading.verdict = VERDICT_REGRESSION;
    if (estimate.likely.high < -bar && estimate.surely_below < -test.allowance)
        reading.verdict = VERDICT_IMPROVEMENT;
    return reading;
}

unsigned reading_runs_needed(const Reading *reading, unsigned runs) {
    const Interval *likely = &reading->estimate.likely;
    const Test *test = &reading->test;
    if (isinf(likely->high) || test->risk == 0)
        return MAX(ENOUGH_RUNS, runs + 1);
    /* An estimate that noise could explain is more likely to shrink than to hold. */
    double value = likely->low > 0 ? likely->estimate : 0;
    double margin = (likely->high - likely->low) / 2, shrinkage = margin / (test->limit - value);
    unsigned fewest = runs + 1;
    if (value > test->limit) {
        double sure_margin = margin * normal_cutoff(test->risk) / normal_cutoff(INTERVAL_RISK);
        double gap = value - test->allowance;
        shrinkage =
            gap > test->limit ? MAX(margin / (gap - test->limit), sure_margin / gap) : INFINITY;
        fewest = MAX(fewest, estimate_fewest_runs(test->risk));
    }
    double needed = ceil(runs * shrinkage * shrinkage);
    return needed < MOST_RUNS_WORTH_MAKING ? MAX((unsigned)needed, fewest) : 0;
}
