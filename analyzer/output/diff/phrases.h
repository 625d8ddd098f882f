/* What every format says about a comparison. The results are not yet safe for any of them. */
#ifndef OUTPUT_DIFF_PHRASES_H
#define OUTPUT_DIFF_PHRASES_H

#include "base/units.h"
#include "compare/comparison.h"
#include "output/output.h"

#define WHOLE_PROGRAM "whole program"

/* What phrase_corrected() and phrase_limit() mean, for the foot of a table. */
#define CORRECTED_LEGEND                                                                           \
    "Times include library helpers, and callees that only one side has. "                          \
    "corrected: the change without the machine's drift, the tracer's cost of extra calls and "     \
    "time that only moved, with its 95% margin. That is what is held against the limit."

/* The plain difference between the two times: "+10.2%" or, where that says more, "+1.50 ms". The
 * next two use the same unit. */
Figure phrase_measured(const Change *change);

/* The estimate that is judged and its 95% margin, "+9.8% ±0.5%"; no margin if noise is unknown. */
char *phrase_corrected(const Change *change);

/* The growth that is tolerated, or "none". */
Figure phrase_limit(const Change *change);

/* The callers down to the node that grew most: "main > parse > next_token", or "". For people, a
 * long path loses its middle. */
char *phrase_path(const Output *output, const Comparison *comparison, const Change *change);

/* A sentence on one change: the reason for its verdict, then its figures. */
char *phrase_change(const Change *change);

/* A sentence on the verdict. */
char *phrase_verdict(const Comparison *comparison);

/* Sentences on how it was reached and, if it is inconclusive, on what would settle it. */
char *phrase_method(const Comparison *comparison);

#endif
