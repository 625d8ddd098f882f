/* Follows time that moved between functions, through inlining, extraction or a rename. */
#ifndef COMPARE_MOVES_H
#define COMPARE_MOVES_H

#include "compare/matching.h"

/* Credits the time of each added or removed function to its nearest callers that both sides have,
 * and fills the fields of each Match that say so. Ignored functions pass nothing on. */
void moves_trace(Matching *matching, DigestSet *const sets[SIDES]);

#endif
