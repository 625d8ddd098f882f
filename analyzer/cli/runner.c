#include "cli/runner.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <math.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/implied_patch.h"
#include "cli/launch.h"
#include "cli/shim_options.h"

enum { QUOTED_OUTPUT_BYTES = 1500 };

/* A run counts as hung once it has outlasted all of these: a multiple of --max-time, a multiple of
 * the longest run so far, and a time that even a quick program may need on a stalled machine. */
enum { HUNG_MAX_TIMES = 2, HUNG_LONGEST_RUNS = 10, HUNG_LEAST_SECONDS = 10 };

static const Runner *runner_with_files;

static void remove_files(void) {
    const Runner *runner = g_steal_pointer(&runner_with_files);
    if (runner) {
        g_remove(runner->trace_path);
        g_remove(runner->log_path);
        g_remove(runner->list_path);
        g_rmdir(runner->folder);
    }
}

void runner_clear(Runner *runner) {
    remove_files();
    g_free(runner->folder);
    g_free(runner->trace_path);
    g_free(runner->log_path);
    g_free(runner->list_path);
    g_strfreev(runner->environment);
}

bool runner_prepare(Runner *runner, GError **error) {
    runner->folder = g_dir_make_tmp("ftrace-compare-XXXXXX", error);
    if (!runner->folder)
        return false;
    runner->trace_path = g_build_filename(runner->folder, "trace.bin", NULL);
    runner->log_path = g_build_filename(runner->folder, "output", NULL);
    runner->list_path = g_build_filename(runner->folder, "busiest", NULL);
    runner_with_files = runner;
    at_quick_exit(remove_files);
    implied_patch_for_commands(runner->commands);
    runner->environment = launch_environment(runner->trace_path, error);
    if (runner->environment)
        runner->environment = g_environ_setenv(runner->environment, "FTRACE_SWITCHES", "1", FALSE);
    return runner->environment != NULL;
}

/* ---- One run ---- */

static unsigned seconds_until_hung(const Runner *runner) {
    double seconds =
        MAX(HUNG_MAX_TIMES * runner->most_seconds, HUNG_LONGEST_RUNS * runner->longest_run);
    return (unsigned)CLAMP(ceil(seconds), HUNG_LEAST_SECONDS, G_MAXINT);
}

/* The end of what the command printed, introduced for a message. */
static char *quote_output(int log) {
    char text[QUOTED_OUTPUT_BYTES + 1] = "";
    off_t start = MAX(0, lseek(log, 0, SEEK_END) - QUOTED_OUTPUT_BYTES);
    if (pread(log, text, QUOTED_OUTPUT_BYTES, start) <= 0)
        return g_strdup("");
    return g_strdup_printf(" Its output%s:\n%s", start ? " ends" : "", g_strchomp(text));
}

static bool check_run(const Runner *runner, Side side, bool is_traced, int wait_status, int log,
                      GError **error) {
    const char *command = runner->commands[side];
    if (launch_was_interrupted())
        return fail(error, "interrupted before a verdict");
    if (wait_status == 0 && (!is_traced || g_file_test(runner->trace_path, G_FILE_TEST_EXISTS)))
        return true;
    g_autofree char *output = quote_output(log);
    if (wait_status == 0)
        return fail(error,
                    "the %s command '%s' recorded nothing. %s`ftrace-analyze --check PROGRAM` "
                    "explains why a program is not traced.%s",
                    side_name(side), command,
                    shim_options_value("FTRACE_PATCH")
                        ? "With the same --patch, "
                        : "For a program without hooks, add --patch. ",
                    output);
    g_autofree char *ending = launch_describe_status(wait_status);
    return fail(error, "the %s command '%s' %s.%s", side_name(side), command, ending, output);
}

static bool fail_as_hung(const Runner *runner, Side side, int log, GError **error) {
    g_autofree char *output = quote_output(log);
    return fail(error,
                "the %s command '%s' had not ended after %u s, so it was killed with all that it "
                "started.\nIf it is only slow, raise --max-time. If it hangs, `ftrace-analyze "
                "--run --top --stacks -- PROGRAM` shows where.%s",
                side_name(side), runner->commands[side], seconds_until_hung(runner), output);
}

/* The shell that runs a command is no part of the program. It has the shim, so that all that it
 * starts makes one run, but gets the settings that would trace it only once it is running. */
static char *spare_the_shell(const char *command, char ***environment) {
    static const char *const variables[] = {"FTRACE_PATCH", "FTRACE_SAMPLE", "FTRACE_OVERHEAD",
                                            "FTRACE_LIBCALLS", "FTRACE_ARGS"};
    GString *script = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *value = g_environ_getenv(*environment, variables[i]);
        if (!value)
            continue;
        g_autofree char *quoted = g_shell_quote(value);
        g_string_append_printf(script, "export %s=%s; ", variables[i], quoted);
        *environment = g_environ_unsetenv(*environment, variables[i]);
    }
    return g_string_free(g_string_append(script, command), FALSE);
}

static bool run_command(Runner *runner, Side side, bool is_traced, int log, GError **error) {
    g_auto(GStrv) environment = is_traced ? g_strdupv(runner->environment) : g_get_environ();
    g_autofree char *script = spare_the_shell(runner->commands[side], &environment);
    char *argv[] = {"/bin/sh", "-c", script, NULL};
    Streams streams = {.no_input = true, .output = log, .errors = log};
    Watchdog *watchdog = watchdog_new(seconds_until_hung(runner));
    g_autoptr(GTimer) timer = g_timer_new();
    int wait_status = 0;
    bool started = launch_run(argv, environment, streams, watchdog, &wait_status, error);
    if (watchdog_finish(watchdog))
        return fail_as_hung(runner, side, log, error);
    runner->longest_run = fmax(runner->longest_run, g_timer_elapsed(timer, NULL));
    return started && check_run(runner, side, is_traced, wait_status, log, error);
}

static bool run(Runner *runner, Side side, bool is_traced, GError **error) {
    g_remove(runner->trace_path);
    int log = open(runner->log_path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (log < 0)
        return fail(error, "cannot create %s: %s", runner->log_path, g_strerror(errno));
    bool has_run = run_command(runner, side, is_traced, log, error);
    close(log);
    return has_run;
}

bool runner_record(Runner *runner, Side side, GError **error) {
    return run(runner, side, true, error);
}

bool runner_run_untraced(Runner *runner, Side side, GError **error) {
    return run(runner, side, false, error);
}
