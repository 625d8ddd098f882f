/* What --help says above and below the options. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include <glib.h>

void help_describe(GOptionContext *context);

#endif
