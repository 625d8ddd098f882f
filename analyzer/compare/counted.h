/* A counter such as instructions retired hardly varies from run to run, so it needs few of them. */
#ifndef COMPARE_COUNTED_H
#define COMPARE_COUNTED_H

#include "compare/comparison.h"

/* Adds one pair of runs. */
void counted_add(Counted *counted, const double readings[SIDES]);

/* A regression if the count is steady on both sides, and higher by more than `threshold` in the
 * head. Inconclusive while more runs could make it one. Otherwise a pass. */
Verdict counted_verdict(const Counted *counted, double threshold);

/* The part of FALSE_ALARM_RISK that counted_verdict() has used. */
double counted_risk(const Counted *counted);

#endif
