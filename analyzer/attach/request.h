/* What is to be recorded of which process. */
#ifndef ATTACH_REQUEST_H
#define ATTACH_REQUEST_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    pid_t pid;
    const char *shim;
    const char *trace;   /* an absolute path */
    char **settings;     /* the shim's variables, as NAME=value */
    int64_t duration_ns; /* 0 for no limit */
    bool ignores_seccomp;
} AttachRequest;

#endif
