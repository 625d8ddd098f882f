/* Adds profiles up. */
#ifndef SOURCES_MERGE_H
#define SOURCES_MERGE_H

#include "profile/profile.h"

/* Like profile_add(), with everything else that `part` holds, as another shard of one run. `sum`
 * then borrows from `part`. */
void merge_shard(Profile *sum, const Profile *part);

/* Adds a warning unless the list has it already. */
void warnings_add(GPtrArray *warnings, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
