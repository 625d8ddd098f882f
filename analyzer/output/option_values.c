#include "output/option_values.h"

#include <string.h>

#include "base/error.h"
#include "base/units.h"

bool option_choice(const char *option, const char *value, const char *const *choices, int *choice,
                   GError **error) {
    for (*choice = 0; choices[*choice]; ++*choice)
        if (g_ascii_strcasecmp(value, choices[*choice]) == 0)
            return true;
    g_autofree char *list = g_strjoinv(", ", (char **)choices);
    return fail(error, "%s takes one of %s; not '%s'", option, list, value);
}

bool option_number(const char *option, const char *value, unsigned *number, GError **error) {
    guint64 parsed = 0;
    if (!g_ascii_string_to_unsigned(value, 10, 1, G_MAXINT, &parsed, NULL))
        return fail(error, "%s takes a whole number above 0, not '%s'", option, value);
    *number = (unsigned)parsed;
    return true;
}

bool option_duration(const char *option, const char *value, int64_t *ns, GError **error) {
    if (parse_duration(value, ns, error))
        return true;
    g_prefix_error(error, "%s: ", option);
    return false;
}

static size_t pattern_length(const char *text) {
    size_t length = 0;
    for (int depth = 0; text[length] && (text[length] != ',' || depth > 0); length++) {
        if (strchr("(<[", text[length]))
            depth++;
        else if (strchr(")>]", text[length]) && depth > 0)
            depth--;
    }
    return length;
}

bool option_patterns(const char *option, const char *value, char ***list, GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (*list)
        g_strv_builder_addv(builder, (const char **)*list);
    bool found = false;
    for (const char *rest = value; *rest; rest += *rest == ',') {
        size_t length = pattern_length(rest);
        g_autofree char *pattern = g_strstrip(g_strndup(rest, length));
        if (*pattern) {
            g_strv_builder_add(builder, pattern);
            found = true;
        }
        rest += length;
    }
    g_strfreev(*list);
    *list = g_strv_builder_end(builder);
    return found || fail(error, "%s needs a name or a pattern", option);
}
