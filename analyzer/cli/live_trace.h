/* --pid, which the commands for a running program share. */
#ifndef CLI_LIVE_TRACE_H
#define CLI_LIVE_TRACE_H

#include "cli/command.h"

extern const GOptionEntry live_trace_options[];

/* 0 without --pid. */
unsigned live_trace_pid(void);

/* The trace of that process, for g_free(). Fails if the command line names a trace too. */
char *live_trace_of_pid(const Invocation *invocation, GError **error);

#endif
