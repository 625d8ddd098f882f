/* Extra calls belong to the function that makes them, not to those that it calls. */
#ifndef COMPARE_EXTRA_CALLS_H
#define COMPARE_EXTRA_CALLS_H

#include "compare/judge.h"

/* The part of a look's risk that this takes. */
#define EXACT_COUNTS_RISK_SHARE 0.05

/* Sets the `origin` of each Match that has more calls, and moves the blame for their time there. */
void extra_calls_blame(const Judge *judge, const Matching *matching, DigestSet *const sets[SIDES]);

#endif
