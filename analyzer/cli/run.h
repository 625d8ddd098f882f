/* --run: records a program, then reports on that run. */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "cli/arguments.h"

extern const GOptionEntry run_options[];

/* Where --run records: --trace, or else FTRACE_OUTPUT, or else the default. */
const char *run_trace_path(void);

/* Returns the exit status: the program's own if it failed, even if `error` is set too. */
int run_and_report(const Arguments *arguments, GError **error);

#endif
