/* What every format says about a comparison. The results are not yet safe for any of them. */
#ifndef OUTPUT_DIFF_PHRASES_H
#define OUTPUT_DIFF_PHRASES_H

#include "compare/comparison.h"
#include "output/output.h"
#include "trace/units.h"

#define WHOLE_PROGRAM "whole program"

/* A difference as a share of the base's time, "+10.2%", or as "+1.50 ms" where that says more. */
Figure phrase_difference(const Change *change, double ns);

/* "+9.1% to +11.3%", or "" if the noise is unknown. */
char *phrase_interval(const Change *change);

/* The callers down to the node that grew most: "main > parse > next_token", or "". For people, a
 * long path loses its middle. */
char *phrase_path(const Output *output, const Comparison *comparison, const Change *change);

/* A sentence on one change: its times, interval, calls and reason. */
char *phrase_change(const Change *change);

/* A sentence on the verdict. */
char *phrase_verdict(const Comparison *comparison);

/* Sentences on how it was reached and, if it is inconclusive, on what would settle it. */
char *phrase_method(const Comparison *comparison);

#endif
