/* Numbers as people read and type them. */
#ifndef BASE_UNITS_H
#define BASE_UNITS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Returned by value, so that `printf("%s", format_count(n).text)` has nothing to free. The text
 * lives to the end of that statement. */
typedef struct {
    char text[32];
} Figure;

Figure format_duration(int64_t ns);               /* "870 ns", "12.3 us", "1.50 ms", "204 s" */
Figure format_count(uint64_t count);              /* "1,234,567" */
Figure format_bytes(uint64_t bytes);              /* "12.3 MiB" */
Figure format_percent(double part, double whole); /* "12.3%"; "0.0%" if `whole` is 0 */

/* Reads a number with a unit (ns, us, ms, s, m, h), such as "1.5ms" or "10 US". Only 0
 * needs none. */
bool parse_duration(const char *text, int64_t *ns, GError **error);

/* Reads a number that is not negative, with or without "%". */
bool parse_percent(const char *text, double *percent, GError **error);

#endif
