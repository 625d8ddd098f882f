/* How the program that is checked would be run. */
#ifndef CHECK_SETTING_H
#define CHECK_SETTING_H

#include "check/file_facts.h"

typedef struct {
    const FileFacts *shim;          /* the one that would be preloaded */
    const char *const *directories; /* of --symbols */
    char **patch;                   /* the globs of FTRACE_PATCH, or NULL */
} Setting;

#endif
