#include "check/libraries.h"

#include <stdlib.h>

#include "base/error.h"

/* A program may name anything as its loader, and only glibc's lists instead of running. */
static bool is_system_loader(const char *path) {
    g_autofree char *real = path ? realpath(path, NULL) : NULL;
    return real && (g_str_has_prefix(real, "/usr/lib") || g_str_has_prefix(real, "/lib")) &&
           g_str_has_prefix(strrchr(real, '/'), "/ld-linux");
}

static char *choose_loader(const FileFacts *file, GError **error) {
    g_autoptr(FileFacts) self = file_facts_read("/proc/self/exe", error);
    if (!self)
        return NULL;
    if (file->has_auditors)
        fail(error, "it names an audit library, whose code the loader would run");
    else if (file_facts_same_machine(file, self) && self->interpreter)
        return g_strdup(self->interpreter);
    else if (is_system_loader(file->interpreter))
        return g_strdup(file->interpreter);
    else
        fail(error, "this system has no loader for it");
    return NULL;
}

/* Of the loader's variables, only the search path is passed on: the others make it run code. */
static char *run_loader(const char *loader, const char *path, GError **error) {
    g_auto(GStrv) environment = g_environ_setenv(NULL, "LD_TRACE_LOADED_OBJECTS", "1", TRUE);
    const char *search_path = g_getenv("LD_LIBRARY_PATH");
    if (search_path)
        environment = g_environ_setenv(environment, "LD_LIBRARY_PATH", search_path, TRUE);

    g_autofree char *real = realpath(path, NULL); /* $ORIGIN is the folder of the real file */
    const char *arguments[] = {loader, real, NULL};
    g_autofree char *listing = NULL, *complaint = NULL;
    int status;
    if (!g_spawn_sync(NULL, (char **)arguments, environment, G_SPAWN_DEFAULT, NULL, NULL, &listing,
                      &complaint, &status, error))
        return NULL;
    if (status != 0) {
        fail(error, "the loader refuses it (%s)", g_strstrip(complaint));
        return NULL;
    }
    return g_steal_pointer(&listing);
}

/* A line is "NAME => PATH (0x...)", "PATH (0x...)" or "NAME => not found". */
static void add_line(Libraries *libraries, char *line) {
    char *arrow = strstr(line, " => ");
    char *path = arrow ? arrow + strlen(" => ") : line;
    char *address = g_strrstr(path, " (0x");
    if (address) {
        *address = '\0';
        FileFacts *library = file_facts_read(path, NULL); /* the vDSO has no file */
        if (library)
            g_ptr_array_add(libraries->found, library);
    } else if (arrow) {
        *arrow = '\0';
        if (!g_ptr_array_find_with_equal_func(libraries->missing, line, g_str_equal, NULL))
            g_ptr_array_add(libraries->missing, g_strdup(line));
    }
}

bool libraries_list(Libraries *libraries, const FileFacts *file, GError **error) {
    libraries->found = g_ptr_array_new_with_free_func((GDestroyNotify)file_facts_free);
    libraries->missing = g_ptr_array_new_with_free_func(g_free);
    if (file->kind == FILE_STATIC_PROGRAM)
        return true;
    g_autofree char *loader = choose_loader(file, error);
    g_autofree char *listing = loader ? run_loader(loader, file->path, error) : NULL;
    if (!listing)
        return false;
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
    for (char **line = lines; *line; line++)
        add_line(libraries, g_strstrip(*line));
    return true;
}

void libraries_clear(Libraries *libraries) {
    g_clear_pointer(&libraries->found, g_ptr_array_unref);
    g_clear_pointer(&libraries->missing, g_ptr_array_unref);
}
