#include "calls/libcalls.h"

#include "symbols/names.h"

struct Libcalls {
    GStringChunk *strings;
    GHashTable *paths;
    GTree *untimed, *escaping; /* of names */
};

static int compare_names(const void *left, const void *right) {
    return strcmp(left, right);
}

Libcalls *libcalls_new(void) {
    Libcalls *libcalls = g_new(Libcalls, 1);
    *libcalls = (Libcalls){g_string_chunk_new(1024), g_hash_table_new(g_str_hash, g_str_equal),
                           g_tree_new(compare_names), g_tree_new(compare_names)};
    return libcalls;
}

void libcalls_free(Libcalls *libcalls) {
    g_hash_table_unref(libcalls->paths);
    g_tree_unref(libcalls->untimed);
    g_tree_unref(libcalls->escaping);
    g_string_chunk_free(libcalls->strings);
    g_free(libcalls);
}

static void add_name(Libcalls *libcalls, GTree *names, const char *symbol) {
    symbol = g_string_chunk_insert_const(libcalls->strings, symbol);
    const char *name = names_from_symbol(symbol, "", false, libcalls->strings).qualified_name;
    g_tree_insert(names, (void *)name, NULL);
}

void libcalls_add_module(Libcalls *libcalls, const char *path, const char *escaping) {
    if (!g_hash_table_add(libcalls->paths, g_string_chunk_insert_const(libcalls->strings, path)))
        return;
    g_auto(GStrv) symbols = g_strsplit(escaping, " ", -1);
    for (char **symbol = symbols; *symbol; symbol++)
        if (**symbol)
            add_name(libcalls, libcalls->escaping, *symbol);
}

void libcalls_add_untimed(Libcalls *libcalls, const char *symbol) {
    add_name(libcalls, libcalls->untimed, symbol);
}

static const char *joined(Libcalls *libcalls, GTree *names) {
    g_autoptr(GString) all = g_string_new(NULL);
    for (GTreeNode *node = g_tree_node_first(names); node; node = g_tree_node_next(node))
        g_string_append_printf(all, "%s%s", all->len ? ", " : "", (char *)g_tree_node_key(node));
    return g_string_chunk_insert_const(libcalls->strings, all->str);
}

void libcalls_describe(Libcalls *libcalls, RunInfo *info) {
    info->libcall_modules = g_hash_table_size(libcalls->paths);
    info->untimed_libcalls = joined(libcalls, libcalls->untimed);
    info->escaping_libcalls = joined(libcalls, libcalls->escaping);
}
