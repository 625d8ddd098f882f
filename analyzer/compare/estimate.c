#include "compare/estimate.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* A fifth goes from each end, unless that leaves too few values to judge their spread by. */
enum { TRIM_DIVISOR = 5, FEWEST_KEPT = 4 };

#define INTERVAL_RISK 0.025

Series series_copy(Series series) {
    return (Series){g_memdup2(series.values, series.count * sizeof *series.values), series.count};
}

double series_median(Series series) {
    g_autofree double *values = series_copy(series).values;
    return gsl_stats_median(values, 1, series.count);
}

double series_typical(Series series) {
    return estimate_level(series, 0).value;
}

bool series_varies(Series series) {
    return gsl_stats_min(series.values, 1, series.count) !=
           gsl_stats_max(series.values, 1, series.count);
}

Estimate estimate_level(Series series, double resolution) {
    unsigned count = series.count;
    if (count == 1)
        return (Estimate){series.values[0], INFINITY, 0};
    g_autofree double *values = series_copy(series).values;
    gsl_sort(values, 1, count);
    unsigned cut = count < FEWEST_KEPT ? 0 : MIN(count / TRIM_DIVISOR, (count - FEWEST_KEPT) / 2);
    unsigned kept = count - 2 * cut;
    double mean = gsl_stats_mean(values + cut, 1, kept);

    for (unsigned i = 0; i < cut; i++) {
        values[i] = values[cut];
        values[count - 1 - i] = values[count - 1 - cut];
    }
    double variance = gsl_stats_tss(values, 1, count) / ((double)kept * (kept - 1));
    return (Estimate){mean, sqrt(MAX(variance, resolution * resolution / count)), kept - 1};
}

static Estimate paired_change(const Series series[SIDES], double resolution) {
    g_autofree double *differences = series_copy(series[HEAD]).values;
    for (unsigned i = 0; i < series[HEAD].count; i++)
        differences[i] -= series[BASE].values[i];
    return estimate_level((Series){differences, series[HEAD].count}, resolution);
}

Estimate estimate_change(const Series series[SIDES], bool paired, double resolution) {
    if (paired)
        return paired_change(series, resolution);
    Estimate base = estimate_level(series[BASE], resolution);
    Estimate head = estimate_level(series[HEAD], resolution);
    double change = head.value - base.value;

    if (series[BASE].count == 1 || series[HEAD].count == 1) {
        /* A lone run is taken to be as noisy as each run of the other side. */
        Estimate known = series[BASE].count == 1 ? head : base;
        unsigned count = MAX(series[BASE].count, series[HEAD].count);
        return (Estimate){change, known.error * sqrt(count + 1), known.freedom};
    }
    double error = hypot(base.error, head.error);
    if (error == 0)
        return (Estimate){change, 0, base.freedom + head.freedom};
    double welch = pow(base.error / error, 4) / base.freedom + /* Welch and Satterthwaite */
                   pow(head.error / error, 4) / head.freedom;
    return (Estimate){change, error, 1 / welch};
}

double estimate_margin(Estimate estimate, double risk) {
    if (estimate.error == 0 || isinf(estimate.error))
        return estimate.error;
    return estimate.error * gsl_cdf_tdist_Qinv(risk, estimate.freedom);
}

Interval estimate_interval(Estimate estimate) {
    double margin = estimate_margin(estimate, INTERVAL_RISK);
    return (Interval){estimate.value, estimate.value - margin, estimate.value + margin};
}
