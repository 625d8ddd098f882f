/* The options that fill an Invocation's selection and output. The user data of their GOptionGroup
 * must be that Invocation. */
#ifndef CLI_COMMON_OPTIONS_H
#define CLI_COMMON_OPTIONS_H

#include "cli/command.h"

void common_options_add_output(GOptionGroup *group, Invocation *invocation);
void common_options_add_selection(GOptionGroup *group, Invocation *invocation);

void invocation_clear(Invocation *invocation);

#endif
