#include "cli/implied_recording.h"

#include <string.h>

#include "cli/shim_options.h"
#include "values/request.h"

static bool takes_samples(void) {
    return shim_options_value("FTRACE_SAMPLE") || shim_options_value("FTRACE_OVERHEAD");
}

/* A plain name may be a tag's or the result's, so only a member is asked for by itself. */
static void imply_args(const char *function, const char *value_name) {
    bool is_member = value_name && strpbrk(value_name, ">.[*");
    g_autofree char *glob = request_glob(function);
    g_autofree char *entry =
        is_member ? g_strdup_printf("%s(%s)", glob, value_name) : g_strdup(glob);
    shim_options_imply("FTRACE_ARGS", entry);
}

void implied_recording_for(const Arguments *arguments) {
    const char *view = arguments->view ? arguments->view->name : "";
    if (strcmp(view, "values") == 0 && !shim_options_value("FTRACE_ARGS"))
        imply_args(arguments->function, arguments->value_name);
    if (strcmp(view, "lines") == 0 && !takes_samples())
        shim_options_imply("FTRACE_SAMPLE", "1000");
    if (arguments->invocation.selection.cpu_clock && !takes_samples() &&
        !shim_options_value("FTRACE_SWITCHES"))
        shim_options_imply("FTRACE_SWITCHES", "1");
}
