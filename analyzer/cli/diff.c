/* --diff: compares runs that were recorded earlier. */
#include "base/error.h"
#include "cli/console.h"
#include "cli/gate.h"

static int compare_paths(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* The paths in a folder, without hidden files and the backups that the shim leaves. */
static GPtrArray *list_folder(const char *folder, GError **error) {
    g_autoptr(GDir) directory = g_dir_open(folder, 0, error);
    if (!directory)
        return NULL;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(directory));)
        if (name[0] != '.' && !g_str_has_suffix(name, ".old"))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    if (paths->len == 0) {
        fail(error, "the folder %s holds no trace and no saved profile", folder);
        return NULL;
    }
    g_ptr_array_sort(paths, compare_paths);
    return g_steal_pointer(&paths);
}

/* The path itself, or what it holds if it is a folder. */
static GPtrArray *expand(const char *path, GError **error) {
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return list_folder(path, error);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(paths, g_strdup(path));
    return paths;
}

/* Each entry of a side's folder is a run: a file, or a folder of that run's shards. */
static bool read_side(const Invocation *invocation, Symbols *symbols, const char *path,
                      DigestSet *set, GError **error) {
    g_autoptr(GPtrArray) runs = expand(path, error);
    for (guint i = 0; runs && i < runs->len; i++) {
        g_autoptr(GPtrArray) shards = expand(runs->pdata[i], error);
        if (!shards)
            return false;
        g_ptr_array_add(shards, NULL);
        if (!gate_add_run(invocation, symbols, (const char *const *)shards->pdata, console_progress,
                          set, error))
            return false;
    }
    return runs != NULL;
}

static int run_diff(const Invocation *invocation, GError **error) {
    g_autoptr(Budget) budget = gate_prepare(
        invocation, "--diff BASE HEAD, each a trace, a saved profile or a folder of them", error);
    if (!budget)
        return EXIT_ERROR;
    g_autoptr(Symbols) symbols = symbols_new((const char *const *)invocation->symbol_directories);
    symbols_name_for_comparison(symbols, NULL, NULL);
    g_autoptr(DigestSet) base = digest_set_new(), head = digest_set_new();
    if (!read_side(invocation, symbols, invocation->operands[BASE], base, error) ||
        !read_side(invocation, symbols, invocation->operands[HEAD], head, error) ||
        !gate_check_hidden(invocation, symbols, error))
        return EXIT_ERROR;
    symbols_name_for_comparison(symbols, base->tree->modules, head->tree->modules);
    g_autoptr(Comparison) comparison =
        compare_runs((DigestSet *[]){base, head}, budget,
                     (Look){FALSE_ALARM_RISK, .is_last = true, .uses_rules_of_thumb = true});
    return gate_conclude(invocation, comparison, error);
}

const Command diff_command = {
    .name = "diff",
    .operands = "BASE HEAD",
    .summary = "Compare traces, profiles or folders of them",
    .flags = COMMAND_TAKES_EXPORT | COMMAND_TAKES_VERDICT_FORMATS,
    .options = {gate_options},
    .run = run_diff,
};
