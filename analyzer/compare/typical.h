/* The call tree of a typical run of each side, and where in it a function grew. */
#ifndef COMPARE_TYPICAL_H
#define COMPARE_TYPICAL_H

#include "compare/matching.h"

/* The mean tree, with each function scaled to the time of its Change. */
Profile *typical_profile(const Matching *matching, Side side, const DigestSet *set);

/* Sets the `grown_node` of every regression. */
void typical_find_growth(const Matching *matching, Profile *const profiles[SIDES]);

#endif
