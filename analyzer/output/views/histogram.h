/* Counts durations in little memory, however many there are. Quantiles are right to within 2%; the
 * least and the greatest are exact. */
#ifndef OUTPUT_VIEWS_HISTOGRAM_H
#define OUTPUT_VIEWS_HISTOGRAM_H

#include <glib.h>
#include <stdint.h>

enum { HISTOGRAM_OCTAVES = 64 };

typedef struct {
    uint64_t count;
    int64_t min_ns;
    int64_t max_ns;
    uint64_t *octaves[HISTOGRAM_OCTAVES]; /* [i]: finer counts within [2^(i-1), 2^i), or NULL */
} Histogram;

Histogram *histogram_new(void);
void histogram_free(Histogram *histogram); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Histogram, histogram_free)

void histogram_add(Histogram *histogram, int64_t ns);

/* The least duration that `fraction` of them do not exceed. The histogram must not be empty. */
int64_t histogram_quantile(const Histogram *histogram, double fraction);

/* The number of durations in an octave, which starts at histogram_octave_start(octave). */
uint64_t histogram_octave_count(const Histogram *histogram, unsigned octave);
unsigned histogram_octave_of(int64_t ns);
uint64_t histogram_octave_start(unsigned octave);

#endif
