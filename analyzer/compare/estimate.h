/* Estimates from repeated measurements, by ranks: those of Hodges and Lehmann, with the intervals
 * that Wilcoxon's tests give. Their error rates hold for any distribution of the noise. */
#ifndef COMPARE_ESTIMATE_H
#define COMPARE_ESTIMATE_H

#include "compare/comparison.h"

/* The chance that the truth lies beyond one end of an Interval. */
#define INTERVAL_RISK 0.025

/* One quantity in each run of one side. */
typedef struct {
    double *values;
    unsigned count;
} Series;

typedef struct {
    Interval likely;
    /* The truth lies beyond each of these with no more than the chosen risk. They are infinite if
     * the runs are too few for that. */
    double surely_above;
    double surely_below;
} Estimate;

Series series_copy(Series series); /* free its values with g_free() */
double series_median(Series series);
double series_typical(Series series); /* the mean without the highest and the lowest fifth */
double series_least(Series series);
double series_most(Series series);
bool series_varies(Series series);

Interval estimate_level(Series series);

/* Head less base. If `paired`, the i-th runs of the two sides were made together. */
Estimate estimate_change(const Series series[SIDES], bool paired, double risk);

/* Of a value that has no noise. */
Estimate estimate_exact(double value);

void estimate_add(Estimate *estimate, double amount);

/* The fewest runs a side of which estimate_change() can be sure at this risk, above 0. */
unsigned estimate_fewest_runs(double risk);

#endif
