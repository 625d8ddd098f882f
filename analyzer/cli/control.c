/* --pause, --resume and --snapshot. */
#include <sys/stat.h>

#include "base/error.h"
#include "cli/live_trace.h"
#include "trace/control.h"
#include "trace/snapshot.h"

static char *find_trace(const Invocation *invocation, GError **error) {
    char **operands = invocation->operands;
    if (live_trace_pid())
        return live_trace_of_pid(invocation, error);
    if (g_strv_length(operands) <= 1)
        return g_strdup(*operands ? *operands : DEFAULT_TRACE);
    fail(error, "give one trace to control, not %u", g_strv_length(operands));
    return NULL;
}

static int set_paused(const Invocation *invocation, bool paused, GError **error) {
    g_autofree char *path = find_trace(invocation, error);
    TraceFile *file = path ? trace_file_open(path, error) : NULL;
    if (!file)
        return EXIT_ERROR;
    bool is_sent = control_set_paused(file, paused, error);
    trace_file_close(file);
    return is_sent ? EXIT_FINE : EXIT_ERROR;
}

static int run_pause(const Invocation *invocation, GError **error) {
    return set_paused(invocation, true, error);
}

static int run_resume(const Invocation *invocation, GError **error) {
    return set_paused(invocation, false, error);
}

static bool save_snapshot(Trace *trace, char *path, GError **error) {
    umask(S_IRWXG | S_IRWXO); /* as private as the trace */
    Output output;
    g_autoptr(Destination) destination =
        destination_open(&(OutputRequest){.path = path, .no_pager = true}, true, &output, error);
    if (destination)
        snapshot_copy(trace, output.stream);
    return destination && destination_commit(destination, error);
}

static int run_snapshot(const Invocation *invocation, GError **error) {
    g_autofree char *path = find_trace(invocation, error);
    if (!path || !destination_spare_inputs(invocation->value, (const char *[]){path, NULL}, error))
        return EXIT_ERROR;
    Trace *trace = trace_open(path, NULL, error);
    if (!trace)
        return EXIT_ERROR;
    bool is_saved =
        control_check_owner(trace->file, error) && save_snapshot(trace, invocation->value, error);
    trace_close(trace);
    return is_saved ? EXIT_FINE : EXIT_ERROR;
}

#define CONTROL_COMMAND .operands = "[TRACE | --pid PID]", .options = {live_trace_options}

const Command pause_command = {CONTROL_COMMAND, .name = "pause", .run = run_pause,
                               .summary = "Pause a running recording"};

const Command resume_command = {CONTROL_COMMAND, .name = "resume", .run = run_resume,
                                .summary = "Let it go on"};

const Command snapshot_command = {CONTROL_COMMAND, .name = "snapshot", .value = "FILE",
                                  .run = run_snapshot, .summary = "Copy it as it stands"};
