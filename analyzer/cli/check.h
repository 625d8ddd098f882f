/* --check, and its use when a run has recorded nothing. */
#ifndef CLI_CHECK_H
#define CLI_CHECK_H

#include "cli/command.h"

extern const Command check_command;

/* Says on stderr why `invocation->program` recorded nothing, and how to fix that. */
void check_explain_empty_run(const Invocation *invocation);

#endif
