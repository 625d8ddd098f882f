/* The model of what the hooks add to measured times. Trees and timelines both take it out here. */
#ifndef CALLS_COMPENSATION_H
#define CALLS_COMPENSATION_H

#include <glib.h>

#include "ftrace_format.h"

/* In ticks per call. */
typedef struct {
    double callee;
    double caller;
} HookCost;

/* From the FtCostRecords of a process, which it reorders. Nothing, if there are none. */
HookCost hook_cost_estimate(GArray *measurements);

/* The part of `cost` that lies in self times from `time_source`, which is 0 for timestamps. */
HookCost hook_cost_in_self_times(HookCost cost, FtSource time_source);

/* The ticks to take out of the self time of a frame that was entered `calls` times, and that made
 * `calls_made` calls itself. Clamp at zero only after summing: single calls are too noisy. */
static inline double hook_cost_of_frame(HookCost cost, double calls, double calls_made) {
    return calls * cost.callee + calls_made * cost.caller;
}

#endif
