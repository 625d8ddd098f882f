/* What the reader of a report must know about the recording behind it. */
#ifndef PROFILE_WARNINGS_H
#define PROFILE_WARNINGS_H

#include "calls/run.h"
#include "profile/profile.h"

/* Adds to the warnings of a finished profile, and sets `run.damaged`. `threads` are the selected
 * Threads. */
void add_run_warnings(Profile *profile, const Run *run, const GPtrArray *threads,
                      const Selection *selection);

#endif
