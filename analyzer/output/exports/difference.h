/* A comparison, path by path: what a differential flame graph draws. */
#ifndef EXPORTS_DIFFERENCE_H
#define EXPORTS_DIFFERENCE_H

#include "compare/comparison.h"

typedef struct {
    /* The head's self time less the base's. Like the verdicts it leaves out the machine's drift:
     * the paths of a function add up to the estimate in its Change. */
    int64_t ns;
    /* From -1 for much faster to 1 for much slower; faint where the verdict is pass. */
    double colour;
} PathChange;

typedef struct {
    Profile *tree;       /* the paths of both sides, with the calls and times of one */
    PathChange *changes; /* for each node */
} Difference;

Difference *difference_new(const Comparison *comparison, Side shown);
void difference_free(Difference *difference);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Difference, difference_free)

#endif
