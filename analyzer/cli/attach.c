#include "cli/attach.h"

#include <poll.h>
#include <signal.h>
#include <string.h>

#include "attach/keeper.h"
#include "base/error.h"
#include "base/units.h"
#include "cli/console.h"
#include "cli/launch.h"
#include "cli/report.h"
#include "cli/run_options.h"
#include "cli/shim_options.h"

/* The process may have another view of the files, so nothing is left for it to look up. */
static char *trace_path(unsigned pid, GError **error) {
    g_autofree char *link = g_strdup_printf("/proc/%u/exe", pid);
    g_autofree char *executable = g_file_read_link(link, NULL);
    g_autofree char *name = g_path_get_basename(executable ? executable : "unknown");
    g_autoptr(GString) path = g_string_new(NULL);
    for (const char *at = run_trace_path(); *at; at++) {
        int letter = at[0] == '%' && at[1] && strchr("phe%", at[1]) ? *++at : 0;
        if (letter == 'p')
            g_string_append_printf(path, "%u", pid);
        else if (letter == 'h' || letter == 'e')
            g_string_append(path, letter == 'h' ? g_get_host_name() : name);
        else
            g_string_append_c(path, *at);
    }
    if (!g_file_test(path->str, G_FILE_TEST_EXISTS) ||
        g_file_test(path->str, G_FILE_TEST_IS_REGULAR))
        return g_canonicalize_filename(path->str, NULL);
    fail(error, "--attach cannot read a trace back from %s. Name a file with --trace FILE.",
         path->str);
    return NULL;
}

static char **shim_settings(const char *trace, GError **error) {
    g_auto(GStrv) all = shim_options_apply(g_environ_unsetenv(g_get_environ(), "FTRACE_RUN"));
    g_autoptr(GString) output = g_string_new(trace);
    g_string_replace(output, "%", "%%", 0);
    all = g_environ_setenv(all, "FTRACE_OUTPUT", output->str, TRUE);
    all = g_environ_setenv(all, "FTRACE_PATCH", "1", FALSE);
    /* The shim would count from before the patching, which takes a while in a large program. */
    if (!shim_options_value("FTRACE_START_AT"))
        all = g_environ_unsetenv(all, "FTRACE_DURATION");
    g_autoptr(GStrvBuilder) settings = g_strv_builder_new();
    for (char **variable = all; *variable; variable++) {
        const char *value = strchr(*variable, '=');
        g_autofree char *patterns = NULL;
        if (!value++ || !g_str_has_prefix(*variable, "FTRACE_"))
            continue;
        if (*value == '@' && !g_file_get_contents(value + 1, &patterns, NULL, error))
            return NULL;
        g_autofree char *setting = g_strdup_printf("%.*s%s", (int)(value - *variable), *variable,
                                                   patterns ? patterns : value);
        g_strv_builder_add(settings, setting);
    }
    return g_strv_builder_end(settings);
}

/* Only the shim knows when the function of --start-at is called. */
static bool find_duration(int64_t *ns, GError **error) {
    const char *duration = shim_options_value("FTRACE_DURATION");
    const char *delay = shim_options_value("FTRACE_DELAY");
    int64_t delay_ns = 0;
    if (!duration || shim_options_value("FTRACE_START_AT"))
        return true;
    if (!parse_duration(duration, ns, error) || (delay && !parse_duration(delay, &delay_ns, error)))
        return false;
    *ns += *ns ? delay_ns : 0;
    return true;
}

static void wake_up(int number) {
    (void)number;
}

static const int stop_signals[] = {SIGINT, SIGTERM};

/* Until the keeper is done, or Ctrl-C. A second one ends this process, but not the keeper's work.
 */
static void await_end(const Keeper *keeper, const AttachRequest *request) {
    sigset_t held, original;
    struct sigaction previous[G_N_ELEMENTS(stop_signals)];
    sigemptyset(&held);
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
        sigaddset(&held, stop_signals[i]);
    pthread_sigmask(SIG_BLOCK, &held, &original);
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
        sigaction(stop_signals[i], &(struct sigaction){.sa_handler = wake_up}, &previous[i]);
    if (request->duration_ns)
        console_message("recording process %d for %s", request->pid,
                        format_duration(request->duration_ns).text);
    else
        console_message("recording process %d until Ctrl-C", request->pid);
    ppoll(&(struct pollfd){.fd = keeper->channel, .events = POLLIN}, 1, NULL, &original);
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
        sigaction(stop_signals[i], &previous[i], NULL);
    pthread_sigmask(SIG_SETMASK, &original, NULL);
}

static void flush_warnings(GPtrArray *warnings) {
    console_warnings(warnings);
    g_ptr_array_set_size(warnings, 0);
}

static int record_and_report(const Arguments *arguments, const AttachRequest *request,
                             GError **error) {
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    const char *paths[] = {request->trace, NULL};
    Keeper keeper;
    bool has_begun = keeper_start(&keeper, request, warnings, error);
    flush_warnings(warnings);
    if (!has_begun)
        return EXIT_ERROR;
    int status = EXIT_FINE;
    if (arguments->command) {
        Invocation watching = arguments->invocation;
        watching.operands = (char **)paths;
        status = arguments->command->run(&watching, error);
    } else {
        await_end(&keeper, request);
    }
    keeper_finish(&keeper, warnings);
    flush_warnings(warnings);
    return arguments->command || report_on(arguments, paths, error) ? status : EXIT_ERROR;
}

int attach_and_report(const Arguments *arguments, GError **error) {
    AttachRequest request = {.pid = (pid_t)MIN(arguments->attach, INT32_MAX),
                             .ignores_seccomp = attach_ignores_seccomp};
    g_autofree char *shim = launch_find_shim(error);
    g_autofree char *trace = shim ? trace_path(arguments->attach, error) : NULL;
    g_auto(GStrv) settings = trace ? shim_settings(trace, error) : NULL;
    if (!settings || !find_duration(&request.duration_ns, error))
        return EXIT_ERROR;
    request.shim = shim;
    request.trace = trace;
    request.settings = settings;
    return record_and_report(arguments, &request, error);
}
