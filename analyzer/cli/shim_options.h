/* The options that stand for the shim's environment variables. */
#ifndef CLI_SHIM_OPTIONS_H
#define CLI_SHIM_OPTIONS_H

#include <glib.h>

extern const GOptionEntry shim_options[];

/* Sets the variables of the options that were given, as g_environ_setenv() does. */
char **shim_options_apply(char **environment);

#endif
