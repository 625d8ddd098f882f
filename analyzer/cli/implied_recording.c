#include "cli/implied_recording.h"

#include <string.h>

#include "cli/shim_options.h"

static bool has_view(const Arguments *arguments, const char *name) {
    return arguments->view && strcmp(arguments->view->name, name) == 0;
}

static bool takes_samples(void) {
    return shim_options_value("FTRACE_SAMPLE") || shim_options_value("FTRACE_OVERHEAD");
}

void implied_recording_for(const Arguments *arguments) {
    if (has_view(arguments, "lines") && !takes_samples())
        shim_options_imply("FTRACE_SAMPLE", "1000");
    if (arguments->invocation.selection.cpu_clock && !takes_samples() &&
        !shim_options_value("FTRACE_SWITCHES"))
        shim_options_imply("FTRACE_SWITCHES", "1");
}
