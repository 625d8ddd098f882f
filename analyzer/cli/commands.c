#include "cli/check.h"
#include "cli/command.h"

extern const Command diff_command;
extern const Command compare_command;
extern const Command top_command;
extern const Command pause_command, resume_command, snapshot_command;

const Command *const all_commands[] = {
    &top_command,   &check_command,  &diff_command,     &compare_command,
    &pause_command, &resume_command, &snapshot_command, NULL,
};
