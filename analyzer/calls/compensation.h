/* The model of what the hooks add to measured times. Trees and timelines both take it out here. */
#ifndef CALLS_COMPENSATION_H
#define CALLS_COMPENSATION_H

#include <glib.h>
#include <stdbool.h>

#include "ftrace_record_format.h"

/* In ticks per call. */
typedef struct {
    double callee;
    double caller;
} HookCost;

/* From the FtCostRecords of a process, which it reorders. Nothing, if there are none. */
HookCost hook_cost_estimate(GArray *measurements);

/* The part of `cost` that lies in self times from `time_source`, which is 0 for timestamps. */
HookCost hook_cost_in_self_times(HookCost cost, FtSource time_source);

/* Take it out of self times, and clamp those at zero only after summing: single calls are too
 * noisy. */
static inline double hook_cost_whole(HookCost cost) {
    return cost.callee + cost.caller;
}

/* For single calls. One that seems shorter than its hooks leaves the difference to the function's
 * next calls, up to the cost of a few. Rounding each one up to zero would make the sums larger than
 * those of the tree. Returns the call's running time. */
static inline double settle_hook_debt(double *debt_ticks, double hook_ticks, double running_ticks) {
    enum { MAX_DEBT_IN_CALLS = 8 };
    double owed = *debt_ticks, larger = running_ticks > owed ? running_ticks : owed;
    *debt_ticks = MIN(larger - running_ticks, MAX_DEBT_IN_CALLS * hook_ticks);
    return larger - owed;
}

/* The ticks that `calls` left-out calls add to self times from `time_source`. */
double hook_cost_of_left_out(HookCost cost, double calls, FtSource time_source);

#endif
