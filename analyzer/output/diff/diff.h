/* A comparison, written for people and for CI systems. */
#ifndef OUTPUT_DIFF_DIFF_H
#define OUTPUT_DIFF_DIFF_H

#include "compare/comparison.h"
#include "output/output.h"

/* In the output's format, whichever it is. */
void diff_write(const Output *output, const Comparison *comparison);

void diff_write_junit(const Output *output, const Comparison *comparison);

#endif
