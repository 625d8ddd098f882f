#include "cli/implied_recording.h"

#include "cli/shim_options.h"

static bool takes_samples(void) {
    return shim_options_value("FTRACE_SAMPLE") || shim_options_value("FTRACE_OVERHEAD");
}

void implied_recording_for(const char *view, bool cpu_clock) {
    if (g_strcmp0(view, "lines") == 0 && !takes_samples())
        shim_options_imply("FTRACE_SAMPLE", "1000");
    if (cpu_clock && !takes_samples() && !shim_options_value("FTRACE_SWITCHES"))
        shim_options_imply("FTRACE_SWITCHES", "1");
}
