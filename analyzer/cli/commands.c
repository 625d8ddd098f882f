#include "cli/check.h"
#include "cli/command.h"

extern const Command diff_command;
extern const Command compare_command;

const Command *const all_commands[] = {
    &check_command,
    &diff_command,
    &compare_command,
    NULL,
};
