/* The limits that are not on the growth of a time: call counts, and a budget's ceilings. */
#ifndef COMPARE_CEILINGS_H
#define COMPARE_CEILINGS_H

#include "compare/judge.h"

/* Raises the verdict that judge_time() gave, where these call for it. `risk` is for counts that
 * vary. */
void judge_ceilings(const Judge *judge, Match *match, double risk);

#endif
