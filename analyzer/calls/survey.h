/* "For each call of these functions", on all cores and in little memory. Calls come in no order;
 * a view that needs one takes a timeline instead, which is several times slower. */
#ifndef CALLS_SURVEY_H
#define CALLS_SURVEY_H

#include "base/histogram.h"
#include "calls/call_id.h"
#include "calls/timeline.h"

/* All the calls that one call made of one function. */
typedef struct {
    const Function *function;
    uint64_t calls;
    int64_t total_ns;
} Callee;

typedef struct {
    Call call; /* but for its `number` */
    const ThreadInfo *thread;
    CallId id;
    int64_t blocked_ns; /* in it and its callees, like the next */
    int64_t preempted_ns;
    uint64_t events;                 /* of every kind, between its start and its end */
    const struct Surveyor *surveyor; /* private */
} SurveyedCall;

/* These two work only during a visit. The Functions on the stack, outermost first and down to the
 * call's own, but at most `most`; and its Callees, in no order, if the survey wants them. */
GPtrArray *surveyed_call_stack(const SurveyedCall *call, guint most);
GArray *surveyed_call_callees(const SurveyedCall *call);

enum { LARGE_CALL_EVENTS = FT_MAX_SLOTS };

/* Each core gathers into a `part` of its own, so a visit needs no lock, but must change nothing
 * else. `begin` and `end` run on the calling thread. All three may be NULL, to get only the
 * durations. Which core visits a call varies, so break ties with call_id_compare(). */
typedef struct {
    GHashTable *functions; /* the set of Functions to survey, or NULL for all */
    bool wants_callees;
    bool wants_resumed; /* otherwise only new calls count */
    void *(*begin)(void *data);
    /* Returns the least total time of the calls that this part still wants: 0 for every call. Two
     * kinds of call come whatever their time: see below. */
    int64_t (*visit)(void *part, const SurveyedCall *call);
    void (*end)(void *data, void *part); /* merges the part and frees it */
    bool wants_examples;                 /* the first call in each step of a function's histogram */
    bool wants_large;                    /* those with over LARGE_CALL_EVENTS */
} Survey;

#endif
