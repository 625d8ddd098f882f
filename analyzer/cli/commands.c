#include "cli/check.h"
#include "cli/command.h"

const Command *const all_commands[] = {
    &check_command,
    NULL,
};
