/* Would this file be traced, and if not, why not? Reads files, and runs none of their code. */
#ifndef CHECK_CHECK_H
#define CHECK_CHECK_H

#include "check/diagnosis.h"

/* `name` is a program, library, object file, archive or script. A name without a slash is looked
 * for here and then on PATH. `shim_path` is the libftrace.so that would be preloaded, `patch`
 * the value of FTRACE_PATCH or NULL, and `directories` (NULL-terminated, or NULL) are those of
 * --symbols. Fails if it cannot be read. */
Diagnosis *check_file(const char *name, const char *shim_path, const char *patch,
                      const char *const *directories, GError **error);

#endif
