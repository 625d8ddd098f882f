/* Where one call spent its time. Each function takes the call's tree, from
 * profiler_profile_call(); `median` is that of a median call, or NULL. */
#ifndef OUTPUT_VIEWS_SLOW_PATH_H
#define OUTPUT_VIEWS_SLOW_PATH_H

#include "output/json.h"
#include "profile/profile.h"

/* A table of the dominant path and of its notable branches. */
void slow_path_write_text(const Output *output, const Profile *tree, const Profile *median);

/* "98.1% in serve > lookup": the deepest function that holds most of the time. */
char *slow_path_summary(const Output *output, const Profile *tree);

/* The member `path`: the call, its costliest callee, that one's, and so on. */
void slow_path_write_json(const Output *output, Json *json, const Profile *tree,
                          const Profile *median);

#endif
