/* On what terms a verdict is sought. */
#ifndef COMPARE_LOOK_H
#define COMPARE_LOOK_H

#include "compare/comparison.h"

/* The chance that an unchanged program is called a regression, however noisy it is. */
#define FALSE_ALARM_RISK 0.001

/* One of the times that a verdict is sought. */
typedef struct {
    double risk;  /* its part of FALSE_ALARM_RISK */
    bool is_last; /* there will be no more runs */
    /* The runs were made by someone else. If they are too few for `risk`, a change that is far
     * beyond their noise is a verdict all the same. */
    bool uses_rules_of_thumb;
    const Counted *counted; /* or NULL */
} Look;

#endif
