/* Compares two sets of runs: matches, judges, assigns blame. */
#ifndef COMPARE_COMPARE_H
#define COMPARE_COMPARE_H

#include "compare/budget.h"
#include "compare/digest.h"

/* The chance that an unchanged program is called a regression, however noisy it is. */
#define FALSE_ALARM_RISK 0.002

/* Each side needs a run. `risk` is the part of FALSE_ALARM_RISK that this comparison may use. */
Comparison *compare_runs(DigestSet *const sets[SIDES], const Budget *budget, double risk);

#endif
