#include "cli/args_setup.h"

#include "cli/console.h"
#include "cli/shim_options.h"
#include "ftrace_args.h"
#include "values/request.h"
#include "values/service.h"

static GPtrArray *requests;
static char *answers;

bool args_setup(pid_t pid, const char *const *directories, GError **error) {
    const char *list = shim_options_value("FTRACE_ARGS");
    if (!list || !*list)
        return true;
    if (!(requests = requests_parse(list, error)))
        return false;
    if (!requests->len)
        return true;
    if (pid) {
        answers = service_answers_for(pid, requests, directories);
        shim_options_imply(FT_ARGS_ANSWERS_VARIABLE, answers);
        return true;
    }
    g_autofree char *folder = service_start(requests, directories, error);
    if (folder)
        shim_options_imply(FT_ARGS_FOLDER_VARIABLE, folder);
    return folder != NULL;
}

bool args_explain_empty_run(void) {
    if (!requests)
        return false;
    const char *folder = shim_options_value(FT_ARGS_FOLDER_VARIABLE);
    g_autofree char *given = folder ? service_answers_given(folder) : g_strdup(answers);
    g_auto(GStrv) lines = g_strsplit(given ? given : "", "\n", -1);
    for (char **line = lines; *line; line++)
        if (**line == FT_ARGS_WARNING)
            console_message("%s", *line + 1);
    for (guint i = 0; i < requests->len; i++) {
        const Request *request = requests->pdata[i];
        g_autofree char *mark = g_strdup_printf("%c%u", FT_ARGS_MATCHED, request->index);
        if (!g_strv_contains((const char *const *)lines, mark))
            console_message("In --args, '%s' matched no function that ran. A pattern must match a "
                            "whole name, and a function that is always inlined has none.",
                            request->glob);
    }
    return true;
}
