/* Lines up the measurements of each function in two builds. */
#ifndef COMPARE_MATCHING_H
#define COMPARE_MATCHING_H

#include "compare/budget.h"
#include "compare/digest.h"
#include "compare/estimate.h"

/* One function, as both builds know it. A run that did not call it has zeros. */
typedef struct Match {
    const Function *function; /* the head's, if it has one; NULL in the two special Matches */
    unsigned index;           /* in `matches` */
    Presence presence;
    Series self_ns[SIDES]; /* less pre-empted time, if `without_preemption` */
    Series total_ns[SIDES];
    Series calls[SIDES];
    double blocked_ns[SIDES]; /* the mean, of what is charged to it */
    double hooks_ns[SIDES];   /* the mean, of its own */

    /* `self_ns` and that of its library helpers. moves_trace() adds the time of its guests. */
    Series charged_ns[SIDES];
    /* What is tested: the same with the hooks' cost left in, because each run's estimate of that
     * cost is noisier than the cost itself. */
    Series judged_ns[SIDES];
    bool is_helper;         /* its time is charged to its owners */
    bool calls_are_partial; /* FTRACE_OVERHEAD stopped counting them, on either side */
    bool has_only_moved;    /* it kept its size, but lies differently in the cache's lines */
    bool counted_by_census; /* `calls` repeats what a single run found */

    /* Filled by moves_trace(). Its guests are the added and removed functions that it calls. */
    double extra_calls; /* how many more calls' hooks the head's judged_ns holds than the base's */
    struct Match *guest[SIDES]; /* the costliest, or NULL */
    double guest_ns[SIDES];
    double guests_ns[SIDES]; /* what all of them add to `charged_ns` */
    double inherited_ns;     /* what its callees saved through calls that it no longer makes */

    double excused_ns;    /* the longer waiting that other threads explain */
    struct Match *origin; /* if it has more calls: the function that answers for them */
    double risk;          /* its part of the chance of a false alarm */

    Limits limits;
    Change change;
} Match;

typedef struct {
    GPtrArray *matches; /* Match */
    Match *outside;     /* stands for the caller of the roots */
    Match *total;       /* empty, for the sum of the matches that count */
    GHashTable *by_function;
    bool without_preemption;
    bool headers_are_libraries; /* false if one side has its own copy of one */
} Matching;

Matching *matching_new(DigestSet *const sets[SIDES], const Budget *budget, bool without_preemption);
void matching_free(Matching *matching);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Matching, matching_free)

/* The Match of a Function of either side; `outside` for NULL. */
Match *matching_find(const Matching *matching, const Function *function);

/* Whether a function's time belongs to the nearest caller of which this is not true. */
bool matching_is_library(const Matching *matching, const Function *function);

/* The Function of each Match. */
GPtrArray *matching_functions(const Matching *matching);

#endif
