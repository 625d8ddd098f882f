#include "symbols/explanations.h"

#include "symbols/debuginfod.h"

#define FIND_THE_BINARY "Pass --symbols DIR with the binary that was traced, or record again."

enum { MOST_LISTED_MODULES = 3 };

static const char *server_advice(void) {
    return debuginfod_is_set() ? " No server in DEBUGINFOD_URLS gave one." : "";
}

char *explain_missing_lines(ModuleState *state) {
    const ModuleFiles *files = module_state_files(state);
    const char *problem = state->debug_info ? debug_info_problem(state->debug_info) : NULL;
    if (!module_state_has_file(state))
        return g_strdup_printf("it is in %s, which has no file.", state->module.name);
    if (!files->code && !files->debug && files->problem)
        return g_strdup_printf("%s. " FIND_THE_BINARY, files->problem);
    if (problem)
        return g_strdup_printf("%c%s", g_ascii_tolower(*problem), problem + 1);
    if (!state->debug_info && files->code && files->code->debug_link)
        return g_strdup_printf("the debug information of %s is in %s, which is missing or of "
                               "another build. Install its debug package, or pass --symbols DIR "
                               "with the debug file.%s",
                               state->module.path, files->code->debug_link, server_advice());
    return g_strdup_printf("%s has no debug information on it. Compile with -g, or pass "
                           "--symbols DIR with the debug file.%s",
                           state->module.path, server_advice());
}

static char *effect_of(size_t count, const char *module) {
    return g_strdup_printf("%zu %s shown as %s+0xOFFSET", count,
                           count == 1 ? "function is" : "functions are", module);
}

/* NULL if the module is merely stripped. */
static char *explain_unnamed(const ModuleState *state) {
    const ModuleFiles *files = &state->files;
    g_autofree char *effect = effect_of(state->unnamed, state->module.name);
    if (!module_state_has_file(state))
        return g_strdup_printf("%s: the code has no file to take names from.", effect);
    if (module_files_with_symbol_table(files))
        return g_strdup_printf("%s: the symbol table of %s has no name for that code.", effect,
                               state->module.path);
    if (files->problem)
        return g_strdup_printf("%s: %s. " FIND_THE_BINARY, effect, files->problem);
    return NULL;
}

static int by_falling_unnamed(const void *left, const void *right) {
    size_t a = (*(ModuleState *const *)left)->unnamed, b = (*(ModuleState *const *)right)->unnamed;
    return (a < b) - (a > b);
}

/* A stock program may have dozens of libraries, all stripped. */
static char *explain_stripped(GPtrArray *stripped) {
    g_ptr_array_sort(stripped, by_falling_unnamed);
    const Module *first = stripped->pdata[0];
    bool is_one = stripped->len == 1;
    g_autoptr(GString) list = g_string_new(is_one ? first->path : first->name);
    size_t count = 0;
    for (guint i = 0; i < stripped->len; i++) {
        const ModuleState *state = stripped->pdata[i];
        count += state->unnamed;
        if (i > 0 && i < MOST_LISTED_MODULES)
            g_string_append_printf(list, "%s%s", i + 1 == stripped->len ? " and " : ", ",
                                   state->module.name);
    }
    if (stripped->len > MOST_LISTED_MODULES)
        g_string_append_printf(list, " and %u more", stripped->len - MOST_LISTED_MODULES);
    g_autofree char *effect = effect_of(count, is_one ? first->name : "MODULE");
    return g_strdup_printf("%s: %s %s stripped. Install %s,%s or pass --symbols DIR with a debug "
                           "file or an unstripped copy.%s",
                           effect, list->str, is_one ? "is" : "are",
                           is_one ? "its debug package" : "their debug packages",
                           debuginfod_is_set() ? "" : " set DEBUGINFOD_URLS,", server_advice());
}

void explain_missing_names(const GPtrArray *modules, const GPtrArray *functions,
                           GPtrArray *warnings) {
    for (size_t i = 0; i < modules->len; i++)
        module_state_of(modules->pdata[i])->unnamed = 0;
    for (size_t i = 0; i < functions->len; i++) {
        const Function *function = functions->pdata[i];
        if (function->nameless)
            module_state_of(function->module)->unnamed++;
    }
    g_autoptr(GPtrArray) stripped = g_ptr_array_new();
    for (size_t i = 0; i < modules->len; i++) {
        if (module_state_of(modules->pdata[i])->unnamed == 0)
            continue;
        char *warning = explain_unnamed(modules->pdata[i]);
        g_ptr_array_add(warning ? warnings : stripped, warning ? warning : modules->pdata[i]);
    }
    if (stripped->len > 0)
        g_ptr_array_add(warnings, explain_stripped(stripped));
}
