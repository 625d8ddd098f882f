/* Finds the trace that a running process is writing. */
#ifndef TRACE_MAPPED_TRACE_H
#define TRACE_MAPPED_TRACE_H

#include <glib.h>

/* Its path, for g_free(). Errors name the cause. */
char *trace_path_of_process(unsigned pid, GError **error);

#endif
