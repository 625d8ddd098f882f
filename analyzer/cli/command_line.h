/* Parses and checks the command line. */
#ifndef CLI_COMMAND_LINE_H
#define CLI_COMMAND_LINE_H

#include "cli/arguments.h"

/* Fills zeroed `arguments`, which need clearing even after a failure. Exits after --help. */
bool command_line_parse(Arguments *arguments, char **argv, GError **error);

#endif
