#include "cli/help.h"

#include "cli/command.h"

static const char summary[] =
    "Five commands answer most questions:\n"
    "  ftrace-analyze --run --patch -- ./app ARGS        Record it; where does the time go?\n"
    "  ftrace-analyze --attach PID --overhead 5%         The same for a running process\n"
    "  ftrace-analyze --slowest FUNCTION                 Why were some of its calls slow?\n"
    "  ftrace-analyze --export html -o report.html       A page to click through\n"
    "  ftrace-analyze --compare --patch old/app new/app  Did a change slow it down?\n"
    "\n"
    "A program that was built with -finstrument-functions needs no --patch. The defaults\n"
    "are trace.bin and --flat; several traces merge.";

static const char examples[] =
    "Examples:\n"
    "  LD_PRELOAD=libftrace.so ./app && ftrace-analyze --tree\n"
    "  ftrace-analyze --run --patch --overhead 5% --mode summary -- ./server\n"
    "  ftrace-analyze --run --values open:path -- ./app\n"
    "  ftrace-analyze --callers parse_value --hide 'std::*'\n"
    "\n"
    "Exit status: 0 fine; 1 a regression, or nothing would be traced; 2 bad usage or\n"
    "unreadable input; 3 an inconclusive diff. --run passes on a failing program's.\n";

void help_describe(GOptionContext *context) {
    g_option_context_set_summary(context, summary);
    g_autoptr(GString) bottom =
        g_string_new("Operands:\n"
                     "  ftrace-analyze --run [OPTION...] -- PROGRAM [ARGUMENT...]\n");
    for (const Command *const *command = all_commands; *command; command++)
        g_string_append_printf(bottom, "  ftrace-analyze --%s %s%s%s\n", (*command)->name,
                               (*command)->value ? (*command)->value : "",
                               (*command)->value ? " " : "", (*command)->operands);
    g_string_append(bottom, "\nExport formats:\n");
    for (const Writer *const *writer = all_exports; *writer; writer++)
        g_string_append_printf(bottom, "  %-12s%s\n", (*writer)->name, (*writer)->summary);
    g_string_append_printf(bottom, "\n%s", examples);
    g_option_context_set_description(context, bottom->str);
}
