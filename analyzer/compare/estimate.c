#include "compare/estimate.h"

#include <math.h>

#include "compare/ranks.h"

/* A fifth goes from each end, but not from a handful. */
enum { TRIM_DIVISOR = 5, FEWEST_KEPT = 4 };

Series series_copy(Series series) {
    return (Series){g_memdup2(series.values, series.count * sizeof *series.values), series.count};
}

static int compare_values(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double *sorted_copy(Series series, double factor) {
    double *values = g_new(double, series.count);
    for (unsigned i = 0; i < series.count; i++)
        values[i] = factor * series.values[i];
    qsort(values, series.count, sizeof *values, compare_values);
    return values;
}

double series_median(Series series) {
    g_autofree double *values = sorted_copy(series, 1);
    return (values[(series.count - 1) / 2] + values[series.count / 2]) / 2;
}

double series_typical(Series series) {
    g_autofree double *values = sorted_copy(series, 1);
    unsigned count = series.count;
    unsigned cut = count < FEWEST_KEPT ? 0 : MIN(count / TRIM_DIVISOR, (count - FEWEST_KEPT) / 2);
    double sum = 0;
    for (unsigned i = cut; i < count - cut; i++)
        sum += values[i];
    return sum / (count - 2 * cut);
}

double series_least(Series series) {
    double least = INFINITY;
    for (unsigned i = 0; i < series.count; i++)
        least = MIN(least, series.values[i]);
    return least;
}

double series_most(Series series) {
    double most = -INFINITY;
    for (unsigned i = 0; i < series.count; i++)
        most = MAX(most, series.values[i]);
    return most;
}

bool series_varies(Series series) {
    return series_least(series) != series_most(series);
}

/* ---- Ranks ---- */

/* The sum of each row's value with each column's. There may be millions, so they are not stored. */
typedef struct {
    Series rows, columns; /* both sorted */
    bool is_symmetric;    /* they are the same, and each sum counts once */
} Sums;

static uint64_t count_of(const Sums *sums) {
    uint64_t rows = sums->rows.count;
    return sums->is_symmetric ? rows * (rows + 1) / 2 : rows * sums->columns.count;
}

/* The `rank`-th smallest, from 1. Halves the range, and moves its ends to sums that exist. */
static double sum_at(const Sums *sums, uint64_t rank) {
    const double *rows = sums->rows.values, *columns = sums->columns.values;
    unsigned width = sums->columns.count;
    double low = rows[0] + columns[0], high = rows[sums->rows.count - 1] + columns[width - 1];
    while (low < high) {
        double middle = low + (high - low) / 2, below = low, above = high;
        middle = middle < high ? middle : low;
        uint64_t count = 0;
        for (unsigned row = 0, end = width; row < sums->rows.count; row++) {
            for (; end && rows[row] + columns[end - 1] > middle; end--)
                continue;
            if (end < width)
                above = MIN(above, rows[row] + columns[end]);
            if (end)
                below = MAX(below, rows[row] + columns[end - 1]);
            count += sums->is_symmetric ? end - MIN(end, row) : end;
        }
        if (count == rank)
            return below;
        *(count > rank ? &high : &low) = count > rank ? below : above;
    }
    return low;
}

static uint64_t cutoff_of(const Sums *sums, double risk) {
    return sums->is_symmetric ? signed_rank_cutoff(sums->rows.count, risk)
                              : rank_sum_cutoff(sums->rows.count, sums->columns.count, risk);
}

/* With under six pairs even the whole range covers less than 95%. It is then stretched about as far
 * as Student's interval would reach. */
static double stretch_of(const Sums *sums) {
    unsigned rows = sums->rows.count, columns = sums->columns.count;
    unsigned freedom = sums->is_symmetric ? rows - 1 : rows + columns - 2;
    double outside = sums->is_symmetric ? ldexp(1, -(int)rows) : rank_sum_rarest(rows, columns);
    return pow(outside / INTERVAL_RISK, 1.0 / freedom);
}

static Interval interval_of(const Sums *sums) {
    uint64_t count = count_of(sums);
    double median = sum_at(sums, count / 2 + 1);
    if (count == 1)
        return (Interval){median, -INFINITY, INFINITY};
    if (count % 2 == 0)
        median = (median + sum_at(sums, count / 2)) / 2;
    uint64_t cutoff = cutoff_of(sums, INTERVAL_RISK);
    double low = sum_at(sums, MAX(cutoff, 1)), high = sum_at(sums, count + 1 - MAX(cutoff, 1));
    double extra = cutoff ? 0 : (stretch_of(sums) - 1) * (high - low) / 2;
    return (Interval){median, low - extra, high + extra};
}

static bool make_sure(Estimate *estimate, const Sums *sums, double risk) {
    uint64_t cutoff = cutoff_of(sums, risk);
    estimate->surely_above = cutoff ? sum_at(sums, cutoff) : -INFINITY;
    estimate->surely_below = cutoff ? sum_at(sums, count_of(sums) + 1 - cutoff) : INFINITY;
    return cutoff > 0;
}

Interval estimate_level(Series series) {
    g_autofree double *halves = sorted_copy(series, 0.5);
    return interval_of(&(Sums){{halves, series.count}, {halves, series.count}, true});
}

/* False if the pairs are too few to be sure of anything. */
static bool estimate_by_pairs(Estimate *estimate, const Series series[SIDES], double risk) {
    unsigned count = series[HEAD].count;
    g_autofree double *differences = series_copy(series[HEAD]).values;
    for (unsigned i = 0; i < count; i++)
        differences[i] -= series[BASE].values[i];
    g_autofree double *halves = sorted_copy((Series){differences, count}, 0.5);
    Sums means = {{halves, count}, {halves, count}, true};
    Interval *likely = &estimate->likely;
    *likely = interval_of(&means);
    /* A stalled run spoils every mean that it is in, but only one sign. */
    unsigned cutoff = sign_cutoff(count, INTERVAL_RISK / 2);
    if (cutoff)
        likely->high = CLAMP(2 * halves[count - cutoff], likely->estimate, likely->high);
    return make_sure(estimate, &means, risk);
}

/* Pairs are proof against drift, but n of them have only 2^n outcomes. Until that is enough, every
 * run is held against all of the other side. The choice does not depend on the values. */
Estimate estimate_change(const Series series[SIDES], bool paired, double risk) {
    Estimate estimate;
    if (paired && estimate_by_pairs(&estimate, series, risk))
        return estimate;
    g_autofree double *head = sorted_copy(series[HEAD], 1), *base = sorted_copy(series[BASE], -1);
    Sums differences = {{head, series[HEAD].count}, {base, series[BASE].count}, false};
    if (!paired)
        estimate.likely = interval_of(&differences);
    make_sure(&estimate, &differences, risk);
    return estimate;
}

Estimate estimate_exact(double value) {
    return (Estimate){{value, value, value}, value, value};
}

void estimate_add(Estimate *estimate, double amount) {
    estimate->likely.estimate += amount;
    estimate->likely.low += amount;
    estimate->likely.high += amount;
    estimate->surely_above += amount;
    estimate->surely_below += amount;
}

unsigned estimate_fewest_runs(double risk) {
    unsigned runs = 1;
    while (rank_sum_rarest(runs, runs) > risk)
        runs++;
    return runs;
}
