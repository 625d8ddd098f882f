/* Facts about a recorded run, its processes and its threads. Plain data; strings are never NULL. */
#ifndef CALLS_RUN_INFO_H
#define CALLS_RUN_INFO_H

#include <glib.h>

#include "ftrace_record_format.h"
#include "symbols/function.h"

/* A pid appears once for each program that it ran. */
typedef struct {
    uint32_t key; /* from 1, unique over all the traces of a run */
    uint32_t pid;
    uint32_t parent_pid;
    const char *host;
    const char *executable;
    const char *command; /* quoted as for a shell */
    bool exited;         /* false if it was killed, replaced by exec, or is still running */
    bool detached;       /* only its recording exited: it was attached to, and went on */
    bool running;        /* on this machine, when the trace was last read */
} ProcessInfo;

typedef struct {
    uint32_t key; /* from 1, unique over all the traces of a run */
    const ProcessInfo *process;
    uint32_t tid;
    const char *name;
    const Function *entry; /* its costliest root, or NULL */
    uint32_t merged;       /* threads that share this row: above 1 only in summary mode */
    int64_t start_ns;      /* since the start of the run */
    int64_t end_ns;
    uint64_t calls;
    int64_t total_ns;       /* in the selected calls */
    int64_t cpu_ns;         /* by the thread's CPU clock, with the tracer's share; -1 if unknown */
    int64_t blocked_ns;     /* -1 without context-switch records */
    int64_t preempted_ns;   /* likewise */
    int64_t unexplained_ns; /* by which its times fail to add up; 0 if that is not notable */
    bool running;           /* when the trace was last read */
    int64_t waited_ns;      /* for a CPU, by the scheduler's account; 0 if unknown */
    int64_t unclocked_ns;   /* the end of its life, which `cpu_ns` does not cover */
    bool idle;              /* it slept while other selected threads worked: see idleness.h */
    GPtrArray *open_frames; /* the Functions open at its last known time, outermost first */
    GPtrArray *open_values; /* the Values of each, in a profile of news; or NULL */
} ThreadInfo;

static inline const struct Values *thread_open_values(const ThreadInfo *thread, guint depth) {
    const GPtrArray *values = thread->open_values;
    return values && depth < values->len ? values->pdata[depth] : NULL;
}

/* How the functions of a run came to be recorded. */
typedef enum { TRACED_BY_HOOKS, TRACED_BY_PATCHES, TRACED_BY_BOTH } TracedBy;

typedef struct {
    const char *command; /* of the first process */
    FtMode mode;
    FtClock clock;
    uint32_t format_version;
    uint32_t trace_count;
    uint64_t file_bytes;
    int64_t start_realtime_ns;
    int64_t duration_ns;
    double ns_per_tick;
    uint64_t events; /* enters and exits */
    uint64_t lost_events;
    uint64_t guessed_calls; /* that may have the wrong parent */
    bool damaged;
    const char *patch; /* the globs of FTRACE_PATCH, or "" */
    TracedBy traced_by;
    uint32_t libcall_modules;      /* whose calls of libraries FTRACE_LIBCALLS recorded */
    const char *untimed_libcalls;  /* "_setjmp, dlopen": counted, with no time; or "" */
    const char *escaping_libcalls; /* likewise those that may also be called through pointers */
    const char *filters;           /* "FTRACE_EXCLUDE=a,b FTRACE_MAX_DEPTH=3", or "" */
    double call_cost_ns;           /* what recording one call costs */
    int64_t measured_ns;           /* the selected time as measured, summed over threads */
    int64_t overhead_ns;           /* the tracer's part of that: hooks and pauses */
    int64_t unexplained_ns;        /* summed over the selected threads */
    int64_t unseen_cpu_ns;         /* used by threads that sampling did not reach */
    FtSource time_source;          /* of summary mode's times, or 0 */
    uint64_t time_period_ns;
    FtSource sample_source; /* of FTRACE_SAMPLE, or 0 */
    uint64_t samples;
    double sample_hz; /* achieved, per second of CPU time */
} RunInfo;

static inline const char *run_mode_name(FtMode mode) {
    if (mode == FT_MODE_SUMMARY)
        return "summary";
    return mode == FT_MODE_RING ? "ring" : "trace";
}

static inline const char *run_traced_by_name(TracedBy way) {
    if (way == TRACED_BY_BOTH)
        return "hooked and patched";
    return way == TRACED_BY_PATCHES ? "patched" : "hooked";
}

#endif
