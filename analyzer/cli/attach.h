/* --attach: records a process that is already running, then reports on that. */
#ifndef CLI_ATTACH_H
#define CLI_ATTACH_H

#include "cli/arguments.h"

/* Returns the exit status. */
int attach_and_report(const Arguments *arguments, GError **error);

#endif
