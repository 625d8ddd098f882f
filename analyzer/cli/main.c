#include <locale.h>

#include "cli/args_setup.h"
#include "cli/attach.h"
#include "cli/command_line.h"
#include "cli/console.h"
#include "cli/out_of_memory.h"
#include "cli/report.h"
#include "cli/run.h"

static int dispatch(const Arguments *arguments, GError **error) {
    if (arguments->version) {
        puts("ftrace-analyze " VERSION);
        return EXIT_FINE;
    }
    if (!destination_check(&arguments->invocation.output, error))
        return EXIT_ERROR;
    bool records = arguments->attach || arguments->run ||
                   (arguments->command && arguments->command->flags & COMMAND_RECORDS);
    if (records &&
        !args_setup((pid_t)MIN(arguments->attach, INT32_MAX),
                    (const char *const *)arguments->invocation.symbol_directories, error))
        return EXIT_ERROR;
    if (arguments->attach)
        return attach_and_report(arguments, error);
    if (arguments->command)
        return arguments->command->run(&arguments->invocation, error);
    if (arguments->run)
        return run_and_report(arguments, error);

    static const char *const default_paths[] = {DEFAULT_TRACE, NULL};
    const char *const *paths = (const char *const *)arguments->invocation.operands;
    return report_on(arguments, *paths ? paths : default_paths, error) ? EXIT_FINE : EXIT_ERROR;
}

int main(G_GNUC_UNUSED int argc, char **argv) {
    out_of_memory_prepare();
    setlocale(LC_CTYPE, ""); /* numbers and messages stay the same everywhere */
    g_set_prgname("ftrace-analyze");
    g_auto(Arguments) arguments = {0};
    g_autoptr(GError) error = NULL;
    int status =
        command_line_parse(&arguments, argv, &error) ? dispatch(&arguments, &error) : EXIT_ERROR;
    if (!error)
        return status;
    console_message("%s", error->message);
    return status == EXIT_FINE ? EXIT_ERROR : status;
}
