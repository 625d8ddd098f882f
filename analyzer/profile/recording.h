/* One or more traces, opened and indexed: the source of profiles and timelines. */
#ifndef PROFILE_RECORDING_H
#define PROFILE_RECORDING_H

#include "calls/selection.h"
#include "calls/timeline.h"
#include "profile/profile.h"
#include "symbols/symbols.h"
#include "trace/progress.h"

typedef struct Recording Recording;

/* `paths` is NULL-terminated; several traces merge. `symbols` must outlive the recording.
 * `progress` may be NULL. Errors name the cause and the next step. */
Recording *recording_open(const char *const *paths, Symbols *symbols, ProgressFunc progress,
                          GError **error);
void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

/* Reads the events, on all cores, and sums them. Fails if the recording cannot honour the selection
 * or a pattern matches nothing; the message then suggests near names. */
Profile *recording_profile(Recording *recording, const Selection *selection, GError **error);

/* For following a trace while it is written. Takes in what has been written since it was opened or
 * last refreshed; threads that are still running then last until now. Earlier profiles stay valid,
 * but the `open_frames` of their threads change. */
void recording_refresh(Recording *recording);

/* Whether a selected process was running at the last refresh. */
bool recording_is_running(const Recording *recording, const Selection *selection);

/* Is shown the news of one thread, in a profile that has only nodes, functions and that thread. */
typedef void (*ThreadNewsFunc)(void *data, const Profile *news);

/* Like recording_profile(), but of only what no earlier call of this function has summed, and
 * without the selection's window. It reads only new events; profile_add() sums the results. */
Profile *recording_profile_news(Recording *recording, const Selection *selection,
                                ThreadNewsFunc show_thread, void *data, GError **error);

/* Streams the calls to `observer`. Fails, saying why, if the recording has no timeline. */
bool recording_walk(Recording *recording, const Selection *selection,
                    const TimelineObserver *observer, void *data, GError **error);

#endif
