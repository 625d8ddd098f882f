/* From the measurements of one function, or of the whole program, to its verdict. */
#ifndef COMPARE_JUDGE_H
#define COMPARE_JUDGE_H

#include "compare/conditions.h"
#include "compare/drift.h"
#include "compare/look.h"
#include "compare/reading.h"

typedef struct {
    const Conditions *conditions;
    Look look;
    const Drift *drift; /* or NULL */
    GStringChunk *text; /* for reasons */
} Judge;

/* Fills `match->change` by the time that is charged to it. */
void judge_time(const Judge *judge, Match *match);

/* The growth that is tolerated in a time of `base_ns`, before any allowance for extra hooks. */
double judge_limit_ns(const Judge *judge, const Match *match, double base_ns);

/* Gives a change a new verdict, with all that follows from that. */
void change_set_verdict(Change *change, Verdict verdict);

/* Gives the reason for a change's verdict. */
void judge_explain(const Judge *judge, Change *change, const char *format, ...) G_GNUC_PRINTF(3, 4);

#endif
