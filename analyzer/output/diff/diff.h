/* A comparison, written for people and for CI systems. */
#ifndef OUTPUT_DIFF_DIFF_H
#define OUTPUT_DIFF_DIFF_H

#include "compare/comparison.h"
#include "output/output.h"

/* In the output's format, whichever it is. */
void diff_write(const Output *output, const Comparison *comparison);

/* Why there is no comparison, in JUnit or Markdown. */
void diff_write_failure(const Output *output, const char *reason);

/* For those two only. */
void diff_write_readable(const Output *output, const Comparison *comparison);
void diff_write_markdown_failure(const Output *output, const char *reason);
void diff_write_junit(const Output *output, const Comparison *comparison);
void diff_write_junit_failure(const Output *output, const char *reason);

#endif
