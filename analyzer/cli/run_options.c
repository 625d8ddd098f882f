#include "cli/run_options.h"

#include "cli/command.h"

static char *trace_option;

const GOptionEntry run_options[] = {
    {"trace", 0, 0, G_OPTION_ARG_FILENAME, &trace_option,
     "Record into this file (default " DEFAULT_TRACE ")", "FILE"},
    G_OPTION_ENTRY_NULL,
};

gboolean attach_ignores_seccomp;

const GOptionEntry attach_options[] = {
    {"despite-seccomp", 0, 0, G_OPTION_ARG_NONE, &attach_ignores_seccomp,
     "--attach: trust that its filter kills for no call", NULL},
    G_OPTION_ENTRY_NULL,
};

const char *run_trace_path(void) {
    const char *path = trace_option ? trace_option : g_getenv("FTRACE_OUTPUT");
    return path && *path ? path : DEFAULT_TRACE;
}
