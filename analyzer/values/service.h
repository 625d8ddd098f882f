/* Answers the shims of a run, which ask for the types of each module that they meet: see
 * ftrace_args.h. So it does not matter how a program is started, or when it loads a library. */
#ifndef VALUES_SERVICE_H
#define VALUES_SERVICE_H

#include <glib.h>
#include <sys/types.h>

/* Starts a child that answers until this process ends, and then removes its folder. Returns the
 * folder's path. Call it before there are threads. */
char *service_start(const GPtrArray *requests, const char *const *directories, GError **error);

/* All the answers that were given in `folder`. */
char *service_answers_given(const char *folder);

/* The answers for all that a running process has loaded. */
char *service_answers_for(pid_t pid, const GPtrArray *requests, const char *const *directories);

#endif
