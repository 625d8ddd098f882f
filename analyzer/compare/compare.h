/* Compares two sets of runs: matches, judges, assigns blame. */
#ifndef COMPARE_COMPARE_H
#define COMPARE_COMPARE_H

#include "compare/budget.h"
#include "compare/digest.h"
#include "compare/look.h"

/* Each side needs a run. */
Comparison *compare_runs(DigestSet *const sets[SIDES], const Budget *budget, Look look);

#endif
