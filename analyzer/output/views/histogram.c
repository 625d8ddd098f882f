#include "output/views/histogram.h"

#include <math.h>

enum { STEP_BITS = 5, STEPS = 1 << STEP_BITS };

Histogram *histogram_new(void) {
    Histogram *histogram = g_new0(Histogram, 1);
    histogram->min_ns = INT64_MAX;
    return histogram;
}

void histogram_free(Histogram *histogram) {
    for (unsigned octave = 0; histogram && octave < HISTOGRAM_OCTAVES; octave++)
        g_free(histogram->octaves[octave]);
    g_free(histogram);
}

unsigned histogram_octave_of(int64_t ns) {
    return ns > 0 ? 64 - __builtin_clzll(ns) : 0;
}

uint64_t histogram_octave_start(unsigned octave) {
    return octave ? (uint64_t)1 << (octave - 1) : 0;
}

/* An octave's steps are 2 to this power wide. */
static unsigned step_shift(unsigned octave) {
    return octave > STEP_BITS + 1 ? octave - STEP_BITS - 1 : 0;
}

void histogram_add(Histogram *histogram, int64_t ns) {
    ns = MAX(ns, 0);
    unsigned octave = histogram_octave_of(ns);
    if (!histogram->octaves[octave])
        histogram->octaves[octave] = g_new0(uint64_t, STEPS);
    histogram->octaves[octave][(ns - histogram_octave_start(octave)) >> step_shift(octave)]++;
    histogram->count++;
    histogram->min_ns = MIN(histogram->min_ns, ns);
    histogram->max_ns = MAX(histogram->max_ns, ns);
}

int64_t histogram_quantile(const Histogram *histogram, double fraction) {
    uint64_t rank = (uint64_t)ceil(fraction * (double)histogram->count), seen = 0;
    if (rank <= 1)
        return histogram->min_ns;
    for (unsigned octave = 0; rank < histogram->count && octave < HISTOGRAM_OCTAVES; octave++) {
        for (uint64_t step = 0; histogram->octaves[octave] && step < STEPS; step++) {
            seen += histogram->octaves[octave][step];
            if (seen < rank)
                continue;
            uint64_t width = (uint64_t)1 << step_shift(octave);
            int64_t middle = (int64_t)(histogram_octave_start(octave) + step * width + width / 2);
            return CLAMP(middle, histogram->min_ns, histogram->max_ns);
        }
    }
    return histogram->max_ns;
}

uint64_t histogram_octave_count(const Histogram *histogram, unsigned octave) {
    uint64_t count = 0;
    for (unsigned step = 0; histogram->octaves[octave] && step < STEPS; step++)
        count += histogram->octaves[octave][step];
    return count;
}
