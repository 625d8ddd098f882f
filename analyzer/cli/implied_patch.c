#include "cli/implied_patch.h"

#include "check/check.h"
#include "cli/launch.h"
#include "cli/shim_options.h"

static bool has_hooks(const char *word) {
    g_autofree char *path = g_find_program_in_path(word);
    g_autofree char *shim = path ? launch_find_shim(NULL) : NULL;
    g_autoptr(Diagnosis) diagnosis = shim ? check_file(path, shim, NULL, NULL, NULL) : NULL;
    for (guint i = 0; diagnosis && i < diagnosis->files->len; i++)
        if (g_array_index(diagnosis->files, CheckedFile, i).instrumented)
            return true;
    return false;
}

void implied_patch_for_program(char *const *words) {
    enum { MOST_WORDS = 32 }; /* of launchers such as env and taskset, before the program */
    if (!shim_options_is_given("FTRACE_LIBCALLS") || shim_options_value("FTRACE_PATCH"))
        return;
    for (size_t i = 0; words[i] && i < MOST_WORDS; i++)
        if (has_hooks(words[i]))
            return;
    shim_options_imply("FTRACE_PATCH", "1");
}

void implied_patch_for_commands(char *const *commands) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (; *commands; commands++) {
        g_auto(GStrv) words = NULL;
        if (g_shell_parse_argv(*commands, NULL, &words, NULL))
            g_strv_builder_addv(builder, (const char **)words);
    }
    g_auto(GStrv) all = g_strv_builder_end(builder);
    implied_patch_for_program(all);
}
