/* Follows a trace, and keeps its sums: of the last interval and since the start, for each thread
 * and for all together. What it shows changes only in monitor_publish(), so a paused screen stands
 * still while reading goes on. */
#ifndef OUTPUT_TOP_MONITOR_H
#define OUTPUT_TOP_MONITOR_H

#include "profile/profiler.h"

/* Private; see monitor_profile(). */
typedef struct {
    Profile *unpublished;
    Profile *recent;
    Profile *total;
    bool total_is_finished;
} Sums;

typedef struct {
    ThreadInfo info;       /* its `open_frames` are those of the last publication */
    int64_t last_call_ns;  /* when it was last seen to make a call, in the time of the run */
    int64_t recent_cpu_ns; /* the most that it may have used in the last interval */
    ThreadInfo latest;     /* private, like the next */
    Sums sums;
} WatchedThread;

/* The sums of the threads that were not idle. */
typedef struct {
    bool is_known;    /* private */
    Profile *profile; /* NULL if none was idle */
    uint64_t idle_threads;
} Work;

typedef struct {
    RunInfo run; /* as published */
    int64_t interval_ns;
    GPtrArray *threads; /* WatchedThread */

    bool running;        /* any selected process, at the last reading */
    GPtrArray *warnings; /* of the last reading */

    /* Private. */
    const Selection *selection;
    Symbols *symbols;
    Profiler *profiler;
    RunInfo latest_run;
    GHashTable *threads_by_key;
    Sums sums;
    Work work[2]; /* by `since_start` */
} Monitor;

/* It is empty until monitor_open(), for a program that has yet to make its trace. */
Monitor *monitor_new(const Selection *selection, Symbols *symbols);
void monitor_free(Monitor *monitor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Monitor, monitor_free)

bool monitor_open(Monitor *monitor, const char *const *paths, ProgressFunc progress,
                  GError **error);

static inline bool monitor_is_open(const Monitor *monitor) {
    return monitor->profiler != NULL;
}

/* Takes in what has been written since the last call. A pattern that matches nothing is an error
 * only once the program has ended. */
bool monitor_read(Monitor *monitor, GError **error);

/* Ends an interval: all that has been read since the last call. */
void monitor_publish(Monitor *monitor);

/* `thread` is NULL for all of them. Only nodes and functions are filled in. The profile lasts until
 * the next publication. */
const Profile *monitor_profile(Monitor *monitor, WatchedThread *thread, bool since_start);

/* It too lasts until the next publication. */
const Work *monitor_work(Monitor *monitor, bool since_start);

#endif
