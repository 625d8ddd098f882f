/* What FTRACE_PATCH would do with a program and its libraries. */
#ifndef CHECK_PATCHING_H
#define CHECK_PATCHING_H

#include "check/diagnosis.h"
#include "check/setting.h"

/* The globs in a value of FTRACE_PATCH, which may be NULL. NULL if it asks for nothing. */
char **patch_globs(const char *value);

/* `files` are those of the diagnosis, the main one first; `is_loaded` is whether the shim would
 * be. Marks the ones that would be patched,
 * and says why others that the globs name would not. */
void check_patching(Diagnosis *diagnosis, const GPtrArray *files, bool is_loaded,
                    const Setting *setting);

#endif
