/* Whether the two sides are whole runs of one program. A crash looks like an improvement, and
 * functions that cannot be matched look unchanged. */
#ifndef COMPARE_SOUNDNESS_H
#define COMPARE_SOUNDNESS_H

#include "compare/conditions.h"
#include "compare/look.h"
#include "compare/matching.h"

/* Refuses the comparison if they are not. The matching's total must have been summed. */
void soundness_check(Conditions *conditions, DigestSet *const sets[SIDES], const Matching *matching,
                     Look look, GPtrArray *warnings);

#endif
