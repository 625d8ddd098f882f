/* The one GError domain of the analyzer. A message names the cause and, where it can, the next
 * step. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <glib.h>
#include <stdbool.h>

/* Sets `error` and returns false. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
