/* The selected calls of a run, in time order, for views that need more than sums. */
#ifndef CALLS_TIMELINE_H
#define CALLS_TIMELINE_H

#include "calls/run_info.h"
#include "calls/values.h"
#include "symbols/function.h"

typedef struct {
    const Function *function;
    uint32_t
        number;     /* of the function: a walk counts those that it meets from 0, to index arrays */
    uint32_t depth; /* 0 for a root */
    bool resumed;   /* no new call: inherited, a coroutine's, or open before the window began */
    uint64_t position; /* of its start, as in a CallId; resumed calls may share one */
    int64_t start_ns;  /* real timestamps, since the start of the run */
    Values *values; /* so far. They last until the call has ended, unless one takes a reference */
    /* Known when the call ends: */
    int64_t end_ns;
    int64_t total_ns; /* less the tracer's cost, unless Selection.raw */
    int64_t self_ns;
    bool unfinished; /* abandoned, suspended, or still open at the end */
} Call;

/* Threads come one after another, and calls are well nested: every enter gets its leave. Any
 * callback may be NULL. In `enter` and `leave`, call[-call->depth] to call[-1] are its callers. */
typedef struct {
    void (*thread_begin)(void *data, const ThreadInfo *thread);
    void (*enter)(void *data, const Call *call);
    void (*leave)(void *data, const Call *call);
    void (*mark)(void *data, const Function *label, int64_t time_ns);
    void (*counter)(void *data, const Function *label, int64_t number, int64_t time_ns);
    /* A stretch in a state other than FT_STATE_RUNNING, reported when it ends. */
    void (*state)(void *data, FtState state, int64_t start_ns, int64_t end_ns);
    void (*thread_end)(void *data, const ThreadInfo *thread);
    bool (*done)(void *data); /* asked now and then; true ends the walk early */
} TimelineObserver;

#endif
