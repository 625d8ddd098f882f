/* What FTRACE_LIBCALLS followed in a run, and what it could not. */
#ifndef CALLS_LIBCALLS_H
#define CALLS_LIBCALLS_H

#include "calls/run_info.h"

typedef struct Libcalls Libcalls;

Libcalls *libcalls_new(void);
void libcalls_free(Libcalls *libcalls);

/* Every process repeats these. `escaping` has symbols, with a space after each. */
void libcalls_add_module(Libcalls *libcalls, const char *path, const char *escaping);
void libcalls_add_untimed(Libcalls *libcalls, const char *symbol);

/* Its texts last as long as `libcalls`. */
void libcalls_describe(Libcalls *libcalls, RunInfo *info);

#endif
