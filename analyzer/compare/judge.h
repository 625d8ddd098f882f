/* From the measurements of one function, or of the whole program, to its verdict. */
#ifndef COMPARE_JUDGE_H
#define COMPARE_JUDGE_H

#include "compare/conditions.h"
#include "compare/drift.h"

/* With fewer runs a side, only very quiet measurements can be judged by their spread. */
enum { ENOUGH_RUNS = 6 };

typedef struct {
    const Conditions *conditions;
    const Drift *drift; /* or NULL */
    GStringChunk *text; /* for reasons */
} Judge;

/* Fills `match->change` by its self time. `risk` is its part of the chance of a false alarm. */
void judge_time(const Judge *judge, Match *match, double risk);

/* After that, raises the verdict where call counts or a budget's absolute limits call for it. */
void judge_limits(const Judge *judge, Match *match, double risk);

/* Gives the reason for a change's verdict. */
void judge_explain(const Judge *judge, Change *change, const char *format, ...) G_GNUC_PRINTF(3, 4);

#endif
