/* The options that mean something only beside some view, export or command. */
#ifndef CLI_DEPENDENT_OPTIONS_H
#define CLI_DEPENDENT_OPTIONS_H

#include "cli/arguments.h"

/* Adds each to one of the two groups. */
void dependent_options_add(const Arguments *arguments, GOptionGroup *recording,
                           GOptionGroup *others);

/* Fails if `words` hold one without what it belongs to. */
bool dependent_options_check(const Arguments *arguments, char **words, GError **error);

#endif
