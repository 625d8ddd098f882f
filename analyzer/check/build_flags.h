/* Findings on how a file was built: its compiler flags, its symbols and its debug information. */
#ifndef CHECK_BUILD_FLAGS_H
#define CHECK_BUILD_FLAGS_H

#include "check/diagnosis.h"

/* Adds the reason why `file` has no calls of the hooks. `directories` are those of --symbols. */
void explain_missing_hooks(Diagnosis *diagnosis, const FileFacts *file, Severity severity,
                           const char *const *directories);

/* Adds what the reports on an instrumented program or library would lack. */
void explain_gaps(Diagnosis *diagnosis, const FileFacts *file, const char *const *directories);

#endif
