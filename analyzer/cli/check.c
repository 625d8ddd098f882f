#include "cli/check.h"

#include <string.h>

#include "base/error.h"
#include "check/check.h"
#include "cli/args_setup.h"
#include "cli/console.h"
#include "cli/launch.h"
#include "cli/shim_options.h"
#include "output/diagnosis_report.h"

static Diagnosis *diagnose(const char *name, const Invocation *invocation, GError **error) {
    g_autofree char *shim = launch_find_shim(error);
    if (!shim)
        return NULL;
    return check_file(name, shim, shim_options_value("FTRACE_PATCH"),
                      (const char *const *)invocation->symbol_directories, error);
}

static int run_check(const Invocation *invocation, GError **error) {
    if (g_strv_length(invocation->operands) != 1) {
        fail(error, "--check takes one program, library, object file or archive: "
                    "ftrace-analyze --check ./app");
        return EXIT_ERROR;
    }
    g_autoptr(Diagnosis) diagnosis = diagnose(invocation->operands[0], invocation, error);
    Output output;
    g_autoptr(Destination) destination =
        diagnosis ? destination_open(&invocation->output, false, &output, error) : NULL;
    if (!destination)
        return EXIT_ERROR;
    diagnosis_write(&output, diagnosis);
    if (!destination_commit(destination, error))
        return EXIT_ERROR;
    return diagnosis->traced ? EXIT_FINE : EXIT_FINDING;
}

const Command check_command = {
    .name = "check",
    .operands = "PROGRAM",
    .summary = "Would this be traced, and if not, why not",
    .options = {patch_options},
    .run = run_check,
};

/* Locks need no hooks, so their lack is not why a run that asked for locks has none. */
static bool lacks_only_hooks(const Diagnosis *diagnosis) {
    for (guint i = 0; i < diagnosis->findings->len; i++) {
        const Finding *finding = &g_array_index(diagnosis->findings, Finding, i);
        if (finding->severity != SEVERITY_NOTE && strcmp(finding->cause, "not-instrumented") != 0)
            return false;
    }
    return !diagnosis->traced;
}

void check_explain_empty_run(const Invocation *invocation) {
    const char *program = invocation->program[0];
    console_message("%s recorded nothing.", program);
    if (args_explain_empty_run() && !shim_options_value("FTRACE_PATCH")) {
        console_message("Without --patch or hooks, only the functions of --args are traced, and "
                        "none of them was called or could be patched.");
        return;
    }
    g_autofree char *path = g_find_program_in_path(program);
    g_autoptr(Diagnosis) diagnosis =
        diagnose(strchr(program, '/') || !path ? program : path, invocation, NULL);
    if (diagnosis && shim_options_is_given("FTRACE_LOCKS") && lacks_only_hooks(diagnosis)) {
        console_message("No thread had to wait for a pthread, C11 or C++ lock. To trace calls too, "
                        "add --patch.");
        return;
    }
    for (size_t i = 0; diagnosis && i < diagnosis->findings->len; i++) {
        const Finding *finding = &g_array_index(diagnosis->findings, Finding, i);
        if (finding->severity == SEVERITY_PROBLEM || finding->severity == SEVERITY_WARNING)
            console_message("%s\n  Fix: %s", finding->message, finding->fix);
    }
    if (diagnosis && diagnosis->traced)
        console_message("%s, filters left out every call, or the trace could not be written.",
                        diagnosis->patch
                            ? "It can be patched. Either it called no patched function"
                            : "It is instrumented. Either it called no instrumented function");
    else if (invocation->program[1])
        console_message("If it only starts the program that you mean, run --check on that one.");
}
