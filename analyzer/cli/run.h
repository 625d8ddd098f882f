/* --run: records a program, then reports on that run. */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "cli/arguments.h"
#include "cli/run_options.h"

/* launch_environment(), for a trace that is to be read back. */
char **run_environment(const char *path, GError **error);

/* The set of traces that are at `path` now, whose %p and the like stand for anything. */
GHashTable *run_known_traces(const char *path);

/* The traces at `path` that are not yet among `known`, to which it adds them. */
char **run_new_traces(const char *path, GHashTable *known);

/* Returns the exit status: the program's own if it failed, even if `error` is set too. */
int run_and_report(const Arguments *arguments, GError **error);

#endif
