/* How much of a thread has been reported, for following a trace while it is written. */
#ifndef PROFILE_BOOKMARK_H
#define PROFILE_BOOKMARK_H

#include "profile/tally_events.h"

typedef struct {
    uint64_t event_ticks; /* events before this have been counted */
    uint64_t time_ticks;  /* time has been handed out up to here, which may be after the events */
    Tally tree;           /* in summary mode */
    bool was_running;     /* its process, at some reading */
    bool estimated;       /* its ring has turned over between two readings */
} Bookmark;

void bookmark_free(Bookmark *bookmark);

/* The sums of what the thread has done since the last call. Adds its events to `events`. */
Tally bookmark_new_events(Bookmark *bookmark, Workers *workers, const Thread *thread,
                          uint64_t *events);

/* The same in summary mode. Unless `cpu_clock`, waiting is not told from running. */
Tally bookmark_tree_growth(Bookmark *bookmark, const Thread *thread, bool cpu_clock);

#endif
