#include "calls/compensation.h"

static int compare_sums(const void *left, const void *right) {
    const FtCostRecord *a = left, *b = right;
    uint64_t a_sum = (uint64_t)a->callee + a->caller, b_sum = (uint64_t)b->callee + b->caller;
    return (a_sum > b_sum) - (a_sum < b_sum);
}

HookCost hook_cost_estimate(GArray *measurements) {
    if (measurements->len == 0)
        return (HookCost){0, 0};
    /* Of two middle values the lower: disturbances only ever add time. */
    g_array_sort(measurements, compare_sums);
    FtCostRecord median = g_array_index(measurements, FtCostRecord, (measurements->len - 1) / 2);
    return (HookCost){(double)median.callee / FT_COST_SCALE, (double)median.caller / FT_COST_SCALE};
}

static bool sees_hooks(FtSource source) {
    return source == FT_SOURCE_PERF || source == FT_SOURCE_PERF_USER;
}

/* A perf sample says whether it fell in a hook, and the shim has then set its time apart already.
 * That takes too much from a callee, whose first and last instructions run in the hooks' shadow,
 * and too little from a caller, which is still sampled as it leaves them. docs/accuracy.md has the
 * measurements behind the two shares. */
HookCost hook_cost_in_self_times(HookCost cost, FtSource time_source) {
    const double callee_share = -0.2, caller_share = 0.09;
    double whole = hook_cost_whole(cost);
    return sees_hooks(time_source) ? (HookCost){callee_share * whole, caller_share * whole} : cost;
}

double hook_cost_of_left_out(HookCost cost, double calls, FtSource time_source) {
    return sees_hooks(time_source) ? 0 : calls * hook_cost_whole(cost);
}
