/* A profile's samples, summed by function and source line. */
#ifndef PROFILE_LINE_COSTS_H
#define PROFILE_LINE_COSTS_H

#include "profile/profile.h"
#include "symbols/symbols.h"

/* A function's samples at which a line's share is right to within 10 points, 19 times in 20. */
enum { LINES_ENOUGH_SAMPLES = 100 };

/* Times are sampled CPU time, so their sum is near a function's self time but not equal to it. */
typedef struct {
    const Function *function;
    const char *file; /* "" for the samples that have no line; then `line` is 0 */
    uint32_t line;
    uint64_t samples; /* in the line's own code, which may be inlined from another file */
    int64_t self_ns;
    uint64_t inlined_samples; /* the part of these that also counts as a call on another line */
    int64_t inlined_ns;
    uint64_t call_samples; /* in what the line calls, inlined or not */
    int64_t call_ns;
} LineCost;

/* The LineCosts of every function, ordered by function index, file and line. Empty without samples.
 * Locates the functions if there are any. The caller frees the array; strings belong
 * to `symbols`. */
GArray *profile_line_costs(const Profile *profile, Symbols *symbols);

/* Whether the line is in its function's own text, and not in code that was inlined there. */
bool line_cost_is_own(const LineCost *cost);

#endif
