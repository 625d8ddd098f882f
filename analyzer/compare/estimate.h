/* Robust estimates from repeated measurements: 20% trimmed means, with Yuen's standard errors. */
#ifndef COMPARE_ESTIMATE_H
#define COMPARE_ESTIMATE_H

#include "compare/comparison.h"

/* One quantity in each run of one side. */
typedef struct {
    double *values;
    unsigned count;
} Series;

typedef struct {
    double value;
    double error;   /* the standard error; infinite if it cannot be known */
    double freedom; /* Student's degrees of freedom */
} Estimate;

Series series_copy(Series series); /* free its values with g_free() */
double series_median(Series series);
double series_typical(Series series); /* the trimmed mean */
bool series_varies(Series series);

/* `resolution` is the step in which values come: runs that agree are no more precise than that. */
Estimate estimate_level(Series series, double resolution);

/* Head less base. If `paired`, the i-th runs of the two sides were made together. */
Estimate estimate_change(const Series series[SIDES], bool paired, double resolution);

/* How far from the truth the estimate strays upward with probability `risk`. */
double estimate_margin(Estimate estimate, double risk);

Interval estimate_interval(Estimate estimate);

#endif
