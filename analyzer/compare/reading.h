/* From an estimate and its limit to a verdict. */
#ifndef COMPARE_READING_H
#define COMPARE_READING_H

#include "compare/estimate.h"

/* The fewest pairs whose range is a 95% interval. */
enum { ENOUGH_RUNS = 6 };

/* What a change is held against. */
typedef struct {
    double limit;
    double allowance; /* for a bias that more runs would not shrink */
    double risk;
} Test;

typedef struct {
    Estimate estimate;
    Test test;
    Verdict verdict;
} Reading;

Reading reading_of(Estimate estimate, Test test);

/* The runs a side after which the reading would be clear, if its noise stayed the same; or 0. */
unsigned reading_runs_needed(const Reading *reading, unsigned runs);

#endif
