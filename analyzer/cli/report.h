/* The main job: one view or export of some traces. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "cli/arguments.h"

/* `paths` ends with NULL. Warnings go to stderr. */
bool report_on(const Arguments *arguments, const char *const *paths, GError **error);

#endif
