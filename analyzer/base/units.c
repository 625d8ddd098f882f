#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"

/* Three significant digits, in the first unit that keeps the number below 1000. */
static Figure format_scaled(double value, double step, const char *const *units) {
    const char *const *unit = units;
    for (; fabs(value) >= 999.5 && unit[1]; unit++)
        value /= step;
    int decimals = 2;
    if (unit == units || fabs(value) >= 99.95)
        decimals = 0;
    else if (fabs(value) >= 9.995)
        decimals = 1;
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f %s", decimals, value, *unit);
    return figure;
}

Figure format_duration(int64_t ns) {
    static const char *const units[] = {"ns", "us", "ms", "s", NULL};
    return format_scaled((double)ns, 1000, units);
}

Figure format_bytes(uint64_t bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", NULL};
    return format_scaled((double)bytes, 1024, units);
}

Figure format_count(uint64_t count) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    Figure figure = {""};
    char *next = figure.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return figure;
}

Figure format_percent(double part, double whole) {
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "%.1f%%", whole != 0 ? 100 * part / whole : 0);
    return figure;
}

/* Returns what follows the number, without spaces around it, or NULL if there is no number. */
static char *split_number(const char *text, double *number) {
    char *end = NULL;
    *number = g_ascii_strtod(text, &end);
    if (end == text || !isfinite(*number) || *number < 0)
        return NULL;
    return g_strstrip(g_strdup(end));
}

bool parse_duration(const char *text, int64_t *ns, GError **error) {
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"ns", 1},  {"us", 1e3}, {"µs", 1e3},   {"μs", 1e3},  {"ms", 1e6},
                 {"s", 1e9}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}};
    double number = 0;
    g_autofree char *unit = split_number(text, &number);
    for (size_t i = 0; unit && i < G_N_ELEMENTS(units); i++) {
        if (g_ascii_strcasecmp(unit, units[i].name) != 0 && (*unit || number != 0))
            continue;
        if (number * units[i].ns >= (double)INT64_MAX)
            return fail(error, "'%s' is too long a time", text);
        *ns = llround(number * units[i].ns);
        return true;
    }
    return fail(error, "'%s' is not a time: give a number and a unit, as in 250us, 1.5ms or 2s",
                text);
}

bool parse_percent(const char *text, double *percent, GError **error) {
    g_autofree char *unit = split_number(text, percent);
    if (!unit || (*unit && strcmp(unit, "%") != 0))
        return fail(error, "'%s' is not a percentage: give a number, as in 5 or 0.5%%", text);
    return true;
}
