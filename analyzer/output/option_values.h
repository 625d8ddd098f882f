/* Reads the values of options, with messages that name the option. */
#ifndef OUTPUT_OPTION_VALUES_H
#define OUTPUT_OPTION_VALUES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The head of a GOptionArgFunc. */
#define OPTION_CALLBACK(name)                                                                      \
    gboolean name(G_GNUC_UNUSED const char *option, G_GNUC_UNUSED const char *value,               \
                  G_GNUC_UNUSED void *data, G_GNUC_UNUSED GError **error)

/* A GOptionEntry whose callback gets the value's bytes, whatever the locale. */
#define VALUE_OPTION(name, placeholder, callback, description)                                     \
    { name, 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, callback, description, placeholder }

/* A GOptionEntry that takes no value. */
#define FLAG_OPTION(name, callback, description)                                                   \
    { name, 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, callback, description, NULL }

/* The index of `value`, in any letter case, in the NULL-terminated `choices`. */
bool option_choice(const char *option, const char *value, const char *const *choices, int *choice,
                   GError **error);

/* A whole number above 0. */
bool option_number(const char *option, const char *value, unsigned *number, GError **error);

bool option_duration(const char *option, const char *value, int64_t *ns, GError **error);

/* Adds the patterns of `value` to `*list`. Commas separate them, except inside brackets, where C++
 * names have their own. */
bool option_patterns(const char *option, const char *value, char ***list, GError **error);

#endif
