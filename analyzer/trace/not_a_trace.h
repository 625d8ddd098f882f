/* What to tell someone who names something other than a trace. Each sets `error` and
 * returns false. */
#ifndef TRACE_NOT_A_TRACE_H
#define TRACE_NOT_A_TRACE_H

#include <glib.h>
#include <stdbool.h>

bool fail_unopened_file(GError **error, const char *path, int error_number);
bool fail_irregular_file(GError **error, const char *path, bool is_directory);

/* `start` is the first `size` bytes of the file. */
bool fail_foreign_file(GError **error, const char *path, const char *start, size_t size);

#endif
