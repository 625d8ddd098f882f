#include "trace/mapped_trace.h"

#include <string.h>

#include "base/error.h"
#include "trace/trace_file.h"

static bool is_trace(const char *path) {
    TraceFile *file = trace_file_open(path, NULL);
    if (file)
        trace_file_close(file);
    return file != NULL;
}

/* A writer has its buffers mapped from the file, writable and shared. */
char *trace_path_of_process(unsigned pid, GError **error) {
    g_autofree char *maps_path = g_strdup_printf("/proc/%u/maps", pid);
    g_autofree char *maps = NULL;
    if (!g_file_get_contents(maps_path, &maps, NULL, NULL)) {
        if (g_file_test(maps_path, G_FILE_TEST_EXISTS))
            fail(error, "cannot look into process %u. Run this as its user.", pid);
        else
            fail(error, "there is no process %u", pid);
        return NULL;
    }
    g_auto(GStrv) lines = g_strsplit(maps, "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *path = strchr(*line, '/');
        if (path && g_strstr_len(*line, path - *line, " rw-s ") && is_trace(path))
            return g_strdup(path);
    }
    if (strstr(maps, "/libftrace.so"))
        fail(error,
             "process %u has libftrace.so but no trace that can be read: it has made no "
             "instrumented call yet, it writes to a pipe, or the file was removed.",
             pid);
    else
        fail(error,
             "process %u is not being traced. Use --attach in place of --pid, or start it with "
             "LD_PRELOAD=libftrace.so.",
             pid);
    return NULL;
}
