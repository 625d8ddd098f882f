/* How the runs were made, and so what a difference between them can mean. */
#ifndef COMPARE_CONDITIONS_H
#define COMPARE_CONDITIONS_H

#include "compare/digest.h"

typedef struct {
    bool paired;
    bool same_runs; /* both sides are the same recordings */
    bool threaded;
    bool knows_waiting; /* in every run */
    bool times_comparable;
    bool calls_comparable;
    const char *refusal;  /* the warning that first made one of those false, or NULL */
    double work_ns;       /* the base's time without idle threads: what the floor is a share of */
    double call_cost_ns;  /* the usual cost of recording a call; 0 if times are raw */
    double resolution_ns; /* the sampling period, or 0 */
    /* Runs that did not alternate cannot show how the machine changed between the sides. This
     * share of the time is allowed for that. */
    double machine_allowance;
    double off_cpu_ns[SIDES]; /* wall time in a typical run that pre-emption might account for */
} Conditions;

/* Adds what limits the comparison to `warnings`. */
Conditions conditions_of(DigestSet *const sets[SIDES], GPtrArray *warnings);

/* Makes the latest warning a reason to judge nothing. */
void conditions_refuse(Conditions *conditions, const GPtrArray *warnings);

#endif
