/* What the reader of a report must know about the recording behind it. */
#ifndef PROFILE_WARNINGS_H
#define PROFILE_WARNINGS_H

#include "calls/run.h"
#include "profile/profile.h"

/* What is known of a trace that is read piece by piece. All false for one that is read whole. */
typedef struct {
    bool running;     /* so open frames are only to be expected */
    bool was_running; /* so what rings have dropped has been read, or estimated */
    bool estimated;
} Following;

/* Adds to the warnings of a finished profile, and sets `run.damaged`. `threads` are the selected
 * Threads. */
void add_run_warnings(Profile *profile, const Run *run, const GPtrArray *threads,
                      const Selection *selection, Following following);

#endif
