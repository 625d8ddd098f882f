/* The options that stand for the shim's environment variables. */
#ifndef CLI_SHIM_OPTIONS_H
#define CLI_SHIM_OPTIONS_H

#include <glib.h>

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

#endif
