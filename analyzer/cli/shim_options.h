/* The options that stand for the shim's environment variables. */
#ifndef CLI_SHIM_OPTIONS_H
#define CLI_SHIM_OPTIONS_H

#include <glib.h>
#include <stdbool.h>

extern const GOptionEntry shim_options[];
extern const GOptionEntry patch_options[]; /* which --check takes too */

/* Gives a bare --patch its value, so that the next word is not taken for one. */
const char *shim_options_spell_out(const char *word);

/* For --locks, which is listed among the views. */
void shim_options_record_locks(void);

/* What a program would get for the variable, by an option or from our environment; or NULL. */
const char *shim_options_value(const char *variable);

/* Sets the variables of the options that were given, as g_environ_setenv() does. */
char **shim_options_apply(char **environment);

/* Whether an option has set the variable; and setting it as if one had. */
bool shim_options_is_given(const char *variable);
void shim_options_imply(const char *variable, const char *value);

#endif
