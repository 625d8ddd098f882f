/* The options of --run that are not the shim's. */
#ifndef CLI_RUN_OPTIONS_H
#define CLI_RUN_OPTIONS_H

#include <glib.h>

extern const GOptionEntry run_options[];

/* Where --run records: --trace, or else FTRACE_OUTPUT, or else the default. */
const char *run_trace_path(void);

/* Those of --attach alone. */
extern const GOptionEntry attach_options[];
extern gboolean attach_ignores_seccomp;

#endif
