/* Adds profiles up. */
#ifndef SOURCES_MERGE_H
#define SOURCES_MERGE_H

#include "profile/profile.h"

/* Like profile_add(), with everything else that `part` holds, as another shard of one run. `sum`
 * then borrows from `part`. */
void merge_shard(Profile *sum, const Profile *part);

/* Like profile_finish(), after the last shard. */
void merge_finish(Profile *sum);

/* Gives `sum` the modules of `part` that it lacks. */
void merge_modules(Profile *sum, const Profile *part);

/* Add all the warnings first, and then drop the repeats once: there may be one for each module. */
void warnings_add(GPtrArray *warnings, const char *format, ...) G_GNUC_PRINTF(2, 3);
void warnings_append(GPtrArray *warnings, const GPtrArray *more);
void warnings_drop_repeats(GPtrArray *warnings);

#endif
