/* Reads the events of a Run, to make its profiles and timelines. */
#ifndef PROFILE_PROFILER_H
#define PROFILE_PROFILER_H

#include "base/progress.h"
#include "calls/selection.h"
#include "calls/survey.h"
#include "calls/timeline.h"
#include "profile/profile.h"
#include "symbols/symbols.h"

typedef struct Profiler Profiler;

/* `paths` is NULL-terminated; several traces merge. `symbols` must outlive the profiler.
 * `progress` may be NULL. Errors name the cause and the next step. */
Profiler *profiler_open(const char *const *paths, Symbols *symbols, ProgressFunc progress,
                        GError **error);
void profiler_free(Profiler *profiler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profiler, profiler_free)

/* Reads the events, on all cores, and sums them. Fails if the run cannot honour the selection
 * or a pattern matches nothing; the message then suggests near names. With a key in the selection,
 * the profile has no warnings. */
Profile *profiler_profile(Profiler *profiler, const Selection *selection, GError **error);

/* For following a trace while it is written. Takes in what has been written since it was opened or
 * last refreshed; threads that are still running then last until now. Earlier profiles stay valid,
 * but the `open_frames` of their threads change. */
void profiler_refresh(Profiler *profiler);

/* Whether a selected process was running at the last refresh. */
bool profiler_is_running(const Profiler *profiler, const Selection *selection);

/* Is shown the news of one thread, in a profile that has only nodes, functions and that thread. */
typedef void (*ThreadNewsFunc)(void *data, const Profile *news);

/* Like profiler_profile(), but of only what no earlier call of this function has summed, and
 * without the selection's window. It reads only new events; profile_add() sums the results. */
Profile *profiler_profile_news(Profiler *profiler, const Selection *selection,
                               ThreadNewsFunc show_thread, void *data, GError **error);

typedef struct {
    int64_t from_ns, to_ns; /* as a Selection's */
} TimeSpan;

/* The times that a selection stands for, also if it is of one call. */
TimeSpan profiler_span(Profiler *profiler, const Selection *selection);

/* The run's waits for locks (locks/locks.h), which last until the next refresh. */
struct Locks *profiler_locks(Profiler *profiler);

/* Streams the calls to `observer`. Fails, saying why, if the run has no timeline. */
bool profiler_walk(Profiler *profiler, const Selection *selection, const TimelineObserver *observer,
                   void *data, GError **error);

/* Visits calls on all cores. Returns a table from each Function that had such calls to the
 * Histogram of their total times. Fails as a walk does. */
GHashTable *profiler_survey(Profiler *profiler, const Selection *selection, const Survey *survey,
                            void *data, GError **error);

/* The tree of one call that a survey of `selection` has just found. It has only nodes, functions
 * and the thread. */
Profile *profiler_profile_call(Profiler *profiler, const Selection *selection, CallId call);

#endif
