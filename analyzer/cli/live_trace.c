#include "cli/live_trace.h"

#include "base/error.h"
#include "output/option_values.h"
#include "trace/mapped_trace.h"

static unsigned pid;

static OPTION_CALLBACK(set_pid) {
    return option_number(option, value, &pid, error);
}

const GOptionEntry live_trace_options[] = {
    VALUE_OPTION("pid", "PID", set_pid, "Find the trace that this process is writing"),
    G_OPTION_ENTRY_NULL,
};

unsigned live_trace_pid(void) {
    return pid;
}

char *live_trace_of_pid(const Invocation *invocation, GError **error) {
    if (!invocation->program && !*invocation->operands)
        return trace_path_of_process(pid, error);
    fail(error, "--pid finds the trace itself: give no trace and no --run with it");
    return NULL;
}
