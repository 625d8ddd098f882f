/* Counts durations in little memory, however many there are. Quantiles are right to within 2%; the
 * least and the greatest are exact. */
#ifndef BASE_HISTOGRAM_H
#define BASE_HISTOGRAM_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { HISTOGRAM_OCTAVES = 64, HISTOGRAM_STEP_BITS = 5 };

typedef struct {
    uint64_t count;
    int64_t min_ns;
    int64_t max_ns;
    uint64_t *octaves[HISTOGRAM_OCTAVES]; /* [i]: finer counts within [2^(i-1), 2^i), or NULL */
} Histogram;

Histogram *histogram_new(void);
void histogram_free(Histogram *histogram); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Histogram, histogram_free)

/* The octave, and below it the step within that: the first bits of the duration as a double.
 * Octaves of few durations use only some of their steps. */
static inline size_t histogram_place_of(int64_t ns) {
    enum { FRACTION_BITS = 52, EXPONENT_OF_ONE = 1023 };
    double value = (double)(2 * ns + 1);
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits >> (FRACTION_BITS - HISTOGRAM_STEP_BITS)) -
           (EXPONENT_OF_ONE << HISTOGRAM_STEP_BITS);
}

static inline unsigned histogram_octave_of(int64_t ns) {
    return histogram_place_of(ns) >> HISTOGRAM_STEP_BITS;
}

static inline uint64_t histogram_octave_start(unsigned octave) {
    return (uint64_t)1 << octave >> 1;
}

static inline size_t histogram_step_of(int64_t ns) {
    return histogram_place_of(ns) % (1 << HISTOGRAM_STEP_BITS);
}

static inline bool histogram_has_step_of(const Histogram *histogram, int64_t ns) {
    const uint64_t *steps = histogram->octaves[histogram_octave_of(ns)];
    return steps && steps[histogram_step_of(ns)];
}

uint64_t *histogram_add_octave(Histogram *histogram, unsigned octave);

/* `ns` is from 0 to 2^61. Returns whether it is the first duration in its step. */
static inline bool histogram_add(Histogram *histogram, int64_t ns) {
    uint64_t *steps = histogram->octaves[histogram_octave_of(ns)];
    if (G_UNLIKELY(!steps))
        steps = histogram_add_octave(histogram, histogram_octave_of(ns));
    histogram->count++;
    if (G_UNLIKELY(ns < histogram->min_ns))
        histogram->min_ns = ns;
    if (G_UNLIKELY(ns > histogram->max_ns))
        histogram->max_ns = ns;
    return steps[histogram_step_of(ns)]++ == 0;
}

void histogram_merge(Histogram *sum, const Histogram *part);

/* A new one, of all those that are the values of a table. */
Histogram *histogram_merge_all(GHashTable *histograms);

/* The least duration that `fraction` of them do not exceed. The histogram must not be empty. */
int64_t histogram_quantile(const Histogram *histogram, double fraction);

/* The number of durations in an octave, which starts at histogram_octave_start(octave). */
uint64_t histogram_octave_count(const Histogram *histogram, unsigned octave);

#endif
