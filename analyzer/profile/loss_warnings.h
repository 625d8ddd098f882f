/* The warnings of calls that happened and are not in the trace. */
#ifndef PROFILE_LOSS_WARNINGS_H
#define PROFILE_LOSS_WARNINGS_H

#include "calls/run.h"
#include "profile/profile.h"

/* What could not be written, or cannot be read. Sets `run.damaged`. */
void warn_of_losses(Profile *profile, const Run *run);

/* What rings have dropped. `threads` are the selected Threads. */
void warn_of_rings(Profile *profile, const Run *run, const GPtrArray *threads);

#endif
