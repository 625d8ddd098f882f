/* An edit moves the code after it, and a loop that nobody touched may then run slower. */
#ifndef COMPARE_LAYOUT_H
#define COMPARE_LAYOUT_H

#include "compare/judge.h"

/* Marks a regression that this could explain. It stays one: the binary is slower. */
void layout_explain(const Judge *judge, Match *match);

#endif
