/* Has the two sides run in turn until the verdict is clear. */
#ifndef COMPARE_EXPERIMENT_H
#define COMPARE_EXPERIMENT_H

#include "compare/compare.h"

typedef struct {
    /* Runs one side once, and adds that run to `set`. */
    bool (*run)(void *data, Side side, DigestSet *set, GError **error);
    /* Asked after each pair of runs. */
    bool (*may_continue)(void *data, unsigned pairs);
    void *data;
    GRand *coin;                    /* decides which side goes first in each pair */
    const DigestSet *census[SIDES]; /* see DigestSet; or NULL */
    const Counted *counted;         /* or NULL */
} Experiment;

/* However often it looks at the data, the risk of a false alarm stays at FALSE_ALARM_RISK. */
Comparison *experiment_conduct(const Experiment *experiment, const Budget *budget, GError **error);

#endif
