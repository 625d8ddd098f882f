/* Turns what --args asks for into explicit entries, for one module. */
#ifndef VALUES_DESCRIBE_H
#define VALUES_DESCRIBE_H

#include <glib.h>

/* Appends the lines of an answer (see ftrace_args.h) for the file at `path`. `directories` are
 * those of --symbols. */
void describe_module(const char *path, const GPtrArray *requests, const char *const *directories,
                     GString *answer);

#endif
