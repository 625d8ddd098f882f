/* Finds the slowest calls of some functions, and a median one to set beside them. */
#ifndef OUTPUT_VIEWS_SLOW_CALLS_H
#define OUTPUT_VIEWS_SLOW_CALLS_H

#include "output/report.h"

typedef struct {
    Call call;
    const ThreadInfo *thread;
    CallId id;
    int64_t blocked_ns;
    int64_t preempted_ns;
    uint64_t events;
    GPtrArray *stack; /* Functions, outermost first, down to the call's own; at most 256 */
    GArray *callees;  /* Callees, the costliest first; only for JSON */
} SlowCall;

typedef struct {
    CallId id;
    int64_t total_ns;
} ExampleCall;

typedef struct {
    Histogram *durations;
    GPtrArray *slowest; /* SlowCalls, the slowest first */
    ExampleCall median; /* within 3% of the median duration, if there is any call */
} SlowCalls;

/* Of the functions that the view's argument names. */
SlowCalls *slow_calls_find(const Report *report, size_t limit, GError **error);
void slow_calls_free(SlowCalls *calls);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlowCalls, slow_calls_free)

/* The tree of a call that was found to take `total_ns`. */
Profile *slow_call_tree(const Report *report, CallId id, int64_t total_ns);

#endif
