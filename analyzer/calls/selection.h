/* Which part of a run to look at. It means the same in every view and export. */
#ifndef CALLS_SELECTION_H
#define CALLS_SELECTION_H

#include <stdbool.h>
#include <stdint.h>

#include "calls/call_id.h"
#include "ftrace_format.h"

/* All zeros selects everything. Lists are NULL-terminated globs, or NULL. A function matches by its
 * name, its short name, its qualified name without return type and parameters, or its symbol. */
typedef struct {
    char **focus;     /* only these functions, as roots, and what they call */
    char **hide;      /* leave these out; their self time and their callees go to the caller */
    char **modules;   /* hide the functions of every other module */
    char **threads;   /* by tid, name or entry function */
    char **processes; /* by pid or program name */
    /* A key narrows the selection of the latest profile that had none. */
    uint32_t thread_key;  /* if not 0, only the thread with this ThreadInfo.key */
    uint32_t process_key; /* if not 0, only the process with this ProcessInfo.key */
    int64_t from_ns;      /* since the start of the run; calls are clipped to the window */
    int64_t to_ns;        /* 0: to the end */
    CallId call;          /* if it has a thread: only this call, as the root */
    bool without_idle;    /* idle threads go to Profile.idle, and are in no timeline */
    bool fold_recursion;  /* a call of a function that is already open merges into that frame */
    bool raw;             /* leave the tracer's own cost in the times */
    bool cpu_clock;       /* leave blocked and pre-empted time out */
} Selection;

/* Whoever asks for certain threads or functions wants their waits too. */
static inline bool selection_may_have_idle_threads(const Selection *selection) {
    return !selection->threads && !selection->focus && !selection->cpu_clock;
}

static inline bool selection_has_window(const Selection *selection) {
    return selection->from_ns || selection->to_ns || selection->call.thread_key;
}

/* Whether the time that a thread spends in a state other than running is part of its calls. */
static inline bool selection_counts_pause(const Selection *selection, FtState state) {
    return state == FT_STATE_TRACER ? selection->raw : !selection->cpu_clock;
}

#endif
