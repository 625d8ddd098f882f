/* The distributions of Wilcoxon's two rank statistics when there is no change. They do not depend
 * on the distribution of the measurements. */
#ifndef COMPARE_RANKS_H
#define COMPARE_RANKS_H

#include <stdint.h>

/* Each returns the largest k for which a statistic below k has a chance of at most `risk`. It is 0
 * if there are too few runs: then no outcome is that rare. Not thread-safe. */
uint64_t signed_rank_cutoff(unsigned pairs, double risk);
uint64_t rank_sum_cutoff(unsigned base_runs, unsigned head_runs, double risk);

/* The same for the number of pairs that go one way. */
unsigned sign_cutoff(unsigned pairs, double risk);

/* The chance that every run of the head is above every run of the base. */
double rank_sum_rarest(unsigned base_runs, unsigned head_runs);

/* The value that a standard normal variable exceeds with a chance of `risk`, for one below 1/2. */
double normal_cutoff(double risk);

#endif
