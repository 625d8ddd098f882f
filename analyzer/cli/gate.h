/* What --diff and --compare share: their limits, and how they read a run and end. */
#ifndef CLI_GATE_H
#define CLI_GATE_H

#include "cli/command.h"
#include "compare/compare.h"

extern const GOptionEntry gate_options[];

/* Checks the command line before any long work, and returns the budget that it asks for.
 * `operands` names the two that it must have, for the message. */
Budget *gate_prepare(const Invocation *invocation, const char *operands, GError **error);

/* Adds the NULL-terminated `paths` to `set` as one run. */
bool gate_add_run(const Invocation *invocation, Symbols *symbols, const char *const *paths,
                  ProgressFunc progress, DigestSet *set, GError **error);

/* Once both sides have a run: fails if a pattern of --hide matches in neither. */
bool gate_check_hidden(const Invocation *invocation, Symbols *symbols, GError **error);

/* Writes the comparison, and returns the exit status. */
int gate_conclude(const Invocation *invocation, const Comparison *comparison, GError **error);

/* Writes why there is none, if the format is one that CI shows in place of our messages. Returns
 * the exit status. */
int gate_give_up(const Invocation *invocation, const GError *cause);

#endif
