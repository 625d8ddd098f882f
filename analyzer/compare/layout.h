/* An edit moves the code after it, and a loop that nobody touched may then run slower. */
#ifndef COMPARE_LAYOUT_H
#define COMPARE_LAYOUT_H

#include "compare/judge.h"

/* Whether the two have one size, but lie differently in the lines of the cache. */
bool layout_differs_alone(const Function *base, const Function *head);

/* Says so of a regression that this could explain. It stays one: the binary is slower. */
void layout_explain(const Judge *judge, Match *match);

#endif
