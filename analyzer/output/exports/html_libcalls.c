#include "output/exports/html_libcalls.h"

/* Whatever is entered from another module, but for a callback into a program. */
static GHashTable *find_library_calls(const Profile *profile) {
    g_autoptr(GHashTable) programs = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < profile->processes->len; i++)
        g_hash_table_add(programs,
                         (void *)((const ProcessInfo *)profile->processes->pdata[i])->executable);
    GHashTable *called = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 1; i < profile->nodes->len; i++) {
        const Node *node = profile_node(profile, i);
        const Function *function = node->function;
        const Function *caller = profile_node(profile, node->parent)->function;
        if (function->kind == FUNCTION_TRACED && caller && caller->module != function->module &&
            !g_hash_table_contains(programs, function->module->path))
            g_hash_table_add(called, (void *)function);
    }
    return called;
}

void html_write_libcalls(const HtmlPage *page, const Profile *profile) {
    const RunInfo *run = &profile->run;
    if (!run->libcall_modules)
        return;
    Json *json = page->json;
    g_autoptr(GHashTable) called = find_library_calls(profile);
    g_auto(GStrv) untimed = g_strsplit(run->untimed_libcalls, ", ", -1);
    g_auto(GStrv) escaping = g_strsplit(run->escaping_libcalls, ", ", -1);
    json_begin_array(json, "libraryCalls");
    for (guint i = 0; i < profile->functions->len; i++) {
        const Function *function = g_array_index(profile->functions, FunctionCost, i).function;
        if (!g_hash_table_contains(called, function))
            continue;
        const char *name = function->qualified_name;
        json_begin_object(json, NULL);
        html_page_function(page, "function", function);
        json_bool(json, "untimed", g_strv_contains((const char *const *)untimed, name));
        json_bool(json, "escaping", g_strv_contains((const char *const *)escaping, name));
        json_end_object(json);
    }
    json_end_array(json);
}
