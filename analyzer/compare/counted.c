#include "compare/counted.h"

#include <math.h>

/* An unchanged program would have to fall into one narrow band in this many runs of the base, and
 * into another in as many of the head. The chance of that is at most 4^-n for each two bands. */
enum { STEADY_RUNS = 7 };

/* The width of a band, as a share of the gap between the two. */
#define BAND 0.1

void counted_add(Counted *counted, const double readings[SIDES]) {
    for (Side side = BASE; side < SIDES; side++) {
        counted->least[side] =
            counted->runs ? MIN(counted->least[side], readings[side]) : readings[side];
        counted->most[side] = MAX(counted->most[side], readings[side]);
    }
    counted->runs++;
}

Verdict counted_verdict(const Counted *counted, double threshold) {
    if (counted->refusal || isinf(threshold))
        return VERDICT_PASS;
    double gap = counted->least[HEAD] - counted->most[BASE];
    double width =
        MAX(counted->most[BASE] - counted->least[BASE], counted->most[HEAD] - counted->least[HEAD]);
    if (counted->runs && (gap <= threshold * counted->most[BASE] || width > BAND * gap))
        return VERDICT_PASS;
    return counted->runs < STEADY_RUNS ? VERDICT_INCONCLUSIVE : VERDICT_REGRESSION;
}

double counted_risk(const Counted *counted) {
    return counted->runs ? pow(4, -STEADY_RUNS) : 0;
}
