#include "compare/ranks.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

/* Past this many values, the normal distribution stands in. Its tails are the heavier ones, so it
 * errs towards silence. */
enum { MOST_EXACT_VALUES = 2500 };

double normal_cutoff(double risk) {
    enum { HALVINGS = 30, BEYOND_ALL = 40 };
    double low = 0, high = BEYOND_ALL;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2;
        *(erfc(middle / G_SQRT2) / 2 > risk ? &low : &high) = middle;
    }
    return high;
}

static uint64_t approximate_cutoff(double largest, double variance, double risk) {
    return (uint64_t)fmax(0, largest / 2 - normal_cutoff(risk) * sqrt(variance));
}

/* In how many ways a statistic takes each value of its lower half. Both are the coefficients of a
 * product of polynomials. */
typedef struct {
    unsigned sizes[2];
    unsigned length;
    double ways[MOST_EXACT_VALUES / 2 + 1];
} Distribution;

/* False if it has these sizes already. Every function of a comparison asks for the same. */
static bool restart(Distribution *distribution, unsigned first, unsigned second, unsigned largest) {
    if (distribution->sizes[0] == first && distribution->sizes[1] == second)
        return false;
    *distribution = (Distribution){{first, second}, largest / 2 + 1, {1}};
    return true;
}

/* By 1 + sign * x^power. */
static void multiply(Distribution *distribution, unsigned power, double sign) {
    for (unsigned i = distribution->length; i-- > power;)
        distribution->ways[i] += sign * distribution->ways[i - power];
}

/* By 1 - x^power. */
static void divide(Distribution *distribution, unsigned power) {
    for (unsigned i = power; i < distribution->length; i++)
        distribution->ways[i] += distribution->ways[i - power];
}

static uint64_t exact_cutoff(const Distribution *distribution, double chance_of_one, double risk) {
    double ways = 0;
    unsigned cutoff = 0;
    while (cutoff < distribution->length &&
           (ways += distribution->ways[cutoff]) * chance_of_one <= risk)
        cutoff++;
    return cutoff;
}

uint64_t signed_rank_cutoff(unsigned pairs, double risk) {
    static Distribution distribution;
    double largest = pairs * (pairs + 1.0) / 2;
    if (largest > MOST_EXACT_VALUES)
        return approximate_cutoff(largest, largest * (2.0 * pairs + 1) / 12, risk);
    if (restart(&distribution, pairs, pairs, (unsigned)largest))
        for (unsigned rank = 1; rank <= pairs; rank++)
            multiply(&distribution, rank, 1);
    return exact_cutoff(&distribution, ldexp(1, -(int)pairs), risk);
}

unsigned sign_cutoff(unsigned pairs, double risk) {
    double log_chance = -G_LN2 * pairs, sum = 0;
    unsigned cutoff = 0;
    for (; (sum += exp(log_chance)) <= risk; cutoff++)
        log_chance += log((pairs - cutoff) / (cutoff + 1.0));
    return cutoff;
}

double rank_sum_rarest(unsigned base_runs, unsigned head_runs) {
    double chance = 1;
    for (unsigned i = 1; i <= head_runs; i++)
        chance *= (double)i / (base_runs + i);
    return chance;
}

uint64_t rank_sum_cutoff(unsigned base_runs, unsigned head_runs, double risk) {
    static Distribution distribution;
    unsigned fewer = MIN(base_runs, head_runs), more = MAX(base_runs, head_runs);
    double largest = (double)fewer * more;
    if (largest > MOST_EXACT_VALUES)
        return approximate_cutoff(largest, largest * (fewer + more + 1) / 12, risk);
    if (restart(&distribution, fewer, more, (unsigned)largest)) {
        for (unsigned i = 1; i <= fewer; i++) { /* the Gaussian binomial coefficient */
            multiply(&distribution, more + i, -1);
            divide(&distribution, i);
        }
    }
    return exact_cutoff(&distribution, rank_sum_rarest(more, fewer), risk);
}
