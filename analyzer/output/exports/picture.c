#include "output/exports/picture.h"

#include <math.h>

#include "output/views/view.h"

enum {
    COOL = 0xfce5b8,
    HOT = 0xf77648,
    LIBRARY = 0x96d4cb,
    REGION = 0xcdbcf0,
    SLOWER = 0xf76a62,
    FASTER = 0x68a4f5,
};

int64_t picture_min_time_ns(const Output *output, const Profile *profile, double usual_percent) {
    Report report = {.output = *output, .profile = (Profile *)profile};
    Pruning *pruning = &report.output.pruning;
    if (!pruning->all && !pruning->min_percent && !pruning->min_time_ns)
        pruning->min_percent = usual_percent;
    return view_min_time_ns(&report);
}

static unsigned blend(unsigned from, unsigned to, double amount) {
    unsigned colour = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        int start = from >> shift & 0xff;
        int end = to >> shift & 0xff;
        colour |= lround(start + (end - start) * fmin(amount, 1)) << shift;
    }
    return colour;
}

unsigned picture_cost_colour(const Profile *profile, const FunctionCost *cost) {
    if (cost->function->kind == FUNCTION_SAMPLED)
        return LIBRARY;
    if (cost->function->kind == FUNCTION_LABEL)
        return REGION;
    int64_t most_ns = g_array_index(profile->functions, FunctionCost, 0).self_ns;
    return blend(COOL, HOT, pow((double)cost->self_ns / MAX(most_ns, 1), 0.7));
}

unsigned picture_change_colour(double change) {
    return blend(PICTURE_NEUTRAL, change > 0 ? SLOWER : FASTER, fabs(change));
}
