#include "symbols/source_paths.h"

#include <glib.h>
#include <stdbool.h>

/* Without "." and with ".." only at the start. */
static char *tidy(const char *path) {
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    for (char **part = parts; *part; part++) {
        if (g_str_equal(*part, "..") && kept->len > 0 &&
            !g_str_equal(kept->pdata[kept->len - 1], ".."))
            g_ptr_array_remove_index(kept, kept->len - 1);
        else if (**part && !g_str_equal(*part, "."))
            g_ptr_array_add(kept, *part);
    }
    g_ptr_array_add(kept, NULL);
    return g_strjoinv("/", (char **)kept->pdata);
}

static char *find_under(const char *root, const char *const *paths) {
    for (; *paths; paths++) {
        g_autofree char *path = g_canonicalize_filename(*paths, root);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}

char *source_path(const char *file, const char *directory, const char *binary_path) {
    if (g_path_is_absolute(file) || (directory && g_path_is_absolute(directory)))
        return g_canonicalize_filename(file, g_path_is_absolute(file) ? NULL : directory);

    /* The name starts at the root if it was absolute before, or if libdw has put the directory in
     * front; otherwise at the directory. Nothing says which, but the first kinds mostly show it. */
    g_autofree char *whole = g_build_filename(directory ? directory : ".", file, NULL);
    g_autofree char *joined = tidy(whole);
    g_autofree char *prefix = g_strconcat(directory ? directory : ".", "/", NULL);
    if (g_str_has_prefix(file, prefix) && g_str_has_prefix(file + strlen(prefix), "./"))
        return source_path(file + strlen(prefix), directory, binary_path); /* both at once */
    bool starts_at_root = g_str_has_prefix(file, "./") || g_str_has_prefix(file, prefix);
    const char *const paths[] = {starts_at_root ? file : joined, starts_at_root ? joined : file,
                                 NULL};
    for (size_t i = 0; paths[i]; i++)
        if (g_file_test(paths[i], G_FILE_TEST_IS_REGULAR))
            return g_strdup(paths[i]);
    g_autofree char *root = g_canonicalize_filename(binary_path, NULL);
    for (char *slash; (slash = strrchr(root, '/')) > root;) {
        *slash = '\0';
        char *found = find_under(root, paths);
        if (found)
            return found;
    }
    return g_strdup(paths[0]);
}
