/* Waits for locks on a timeline: a slice for each, and an arrow from the release that ended it. */
#ifndef EXPORTS_SLICE_WAITS_H
#define EXPORTS_SLICE_WAITS_H

#include "output/report.h"

/* As in a Track. */
typedef struct {
    uint32_t pid, tid;
} TrackIds;

/* The texts are safe. */
typedef struct {
    uint64_t id; /* counts from 1 */
    TrackIds waiter;
    const char *name; /* "wait for table_lock, held by rebuild" */
    int64_t start_ns, end_ns;

    /* The arrow leads from an instant of the waker's to one of the waiter's, at `end_ns`. */
    const TrackIds *waker; /* NULL if there is no arrow */
    int64_t woken_ns;
    const char *from_name, *to_name; /* "release table_lock", "take table_lock" */
} SliceWait;

typedef void (*SliceWaitFunc)(void *data, const SliceWait *wait);

/* The selected waits of at least `shortest_ns`. `tracks` leads from a thread's key to its TrackIds;
 * with NULL, only the times are given. */
void slice_waits_visit(const Report *report, int64_t shortest_ns, GHashTable *tracks,
                       SliceWaitFunc found, void *data);

#endif
