/* Measures how fast the machine was in each run, by the program's own functions. */
#ifndef COMPARE_DRIFT_H
#define COMPARE_DRIFT_H

#include "compare/matching.h"

typedef struct Drift Drift;

/* NULL if the program has too few sizeable functions to tell their changes from the machine's. */
Drift *drift_measure(const Matching *matching, double work_ns);
void drift_free(Drift *drift);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Drift, drift_free)

/* The match's `judged_ns` as they would have been on a steady machine. Free the values of each
 * with g_free(). */
void drift_remove(const Drift *drift, const Match *match, Series steady[SIDES]);

#endif
