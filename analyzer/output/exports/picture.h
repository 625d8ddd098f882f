/* What the static pictures share. Colours are 0xRRGGBB, and follow the HTML page's light theme. */
#ifndef EXPORTS_PICTURE_H
#define EXPORTS_PICTURE_H

#include "output/output.h"
#include "profile/profile.h"

/* The least time of what is drawn: `usual_percent` of the whole, unless the user has chosen. */
int64_t picture_min_time_ns(const Output *output, const Profile *profile, double usual_percent);

enum { PICTURE_NEUTRAL = 0xe5e4e1 };

/* The more self time, the redder. Sampled functions and regions have colours of their own. */
unsigned picture_cost_colour(const Profile *profile, const FunctionCost *cost);

/* From blue at -1, which is faster, to red at 1. */
unsigned picture_change_colour(double change);

#endif
