/* Turns a thread's events into the calls of a timeline. */
#ifndef CALLS_WALK_H
#define CALLS_WALK_H

#include "calls/excerpt.h"
#include "calls/frame_filter.h"
#include "calls/timeline.h"

typedef struct Walk Walk;

/* `progress`, which may be NULL, is told the share of `chunk_count` chunks that have been read. */
Walk *walk_new(const Selection *selection, const FrameFilter *filter,
               const TimelineObserver *observer, void *data, ProgressFunc progress,
               size_t chunk_count);
void walk_free(Walk *walk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Walk, walk_free)

/* False if the observer has seen enough. */
bool walk_thread(Walk *walk, const Thread *thread, Window window);

#endif
