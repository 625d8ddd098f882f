/* Gives a recording what FTRACE_ARGS needs from the debug information. */
#ifndef CLI_ARGS_SETUP_H
#define CLI_ARGS_SETUP_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* For the process `pid`, or with 0 for the programs that will be started. Fails if --args is
 * malformed. Call it before there are threads. */
bool args_setup(pid_t pid, const char *const *directories, GError **error);

/* Says what a trace would have said of --args. False if there is no --args. */
bool args_explain_empty_run(void);

#endif
