#include "base/histogram.h"

#include <math.h>

enum { STEPS = 1 << HISTOGRAM_STEP_BITS };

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

uint64_t *histogram_add_octave(Histogram *histogram, unsigned octave) {
    return histogram->octaves[octave] = g_new0(uint64_t, STEPS);
}

void histogram_merge(Histogram *sum, const Histogram *part) {
    for (unsigned octave = 0; octave < HISTOGRAM_OCTAVES; octave++) {
        if (part->octaves[octave] && !sum->octaves[octave])
            histogram_add_octave(sum, octave);
        for (unsigned step = 0; part->octaves[octave] && step < STEPS; step++)
            sum->octaves[octave][step] += part->octaves[octave][step];
    }
    sum->count += part->count;
    sum->min_ns = MIN(sum->min_ns, part->min_ns);
    sum->max_ns = MAX(sum->max_ns, part->max_ns);
}

Histogram *histogram_merge_all(GHashTable *histograms) {
    Histogram *all = histogram_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, histograms);
    for (void *histogram; g_hash_table_iter_next(&each, NULL, &histogram);)
        histogram_merge(all, histogram);
    return all;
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
            uint64_t start = histogram_octave_start(octave), width = start / STEPS;
            int64_t middle =
                (int64_t)(start + (width ? step * width + width / 2 : step * start / STEPS));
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
