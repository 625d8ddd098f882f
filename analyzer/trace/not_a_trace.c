#include "trace/not_a_trace.h"

#include <errno.h>

#include "base/error.h"

#define HOW_TO_RECORD                                                                              \
    "To record a trace, compile with -finstrument-functions and run: ftrace-analyze --run -- "     \
    "./app"

bool fail_unopened_file(GError **error, const char *path, int error_number) {
    if (error_number == ENOENT)
        return fail(error,
                    "%s does not exist. " HOW_TO_RECORD "\nIf a run left no trace, "
                    "ftrace-analyze --check ./app says why.",
                    path);
    const char *advice = error_number == EACCES
                             ? " A trace is private to the user who recorded it: change its owner."
                         : error_number == EMFILE ? " Each trace stays open: raise ulimit -n."
                                                  : "";
    return fail(error, "cannot open %s: %s.%s", path, g_strerror(error_number), advice);
}

static bool holds(const char *directory, const char *name) {
    g_autofree char *path = g_build_filename(directory, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

bool fail_irregular_file(GError **error, const char *path, bool is_directory) {
    if (!is_directory)
        return fail(error, "%s is not a regular file. Save the trace in a file, and name that.",
                    path);
    if (holds(path, "task.txt") && holds(path, "info"))
        return fail(
            error, "%s is a directory of uftrace data: read it with uftrace. " HOW_TO_RECORD, path);
    g_autofree char *example =
        g_build_filename(path, holds(path, "trace.bin") ? "trace.bin" : "*.bin", NULL);
    return fail(error, "%s is a directory. Name the traces in it, as in %s.", path, example);
}

static const struct {
    const char *magic;
    const char *description;
} known_files[] = {
    {"PERFILE", "a perf.data file, not a trace: read it with perf report. " HOW_TO_RECORD},
    {"gmon", "a gmon.out file, not a trace: read it with gprof. " HOW_TO_RECORD},
    {"Ftrace!", "uftrace data, not a trace: read it with uftrace. " HOW_TO_RECORD},
    {"\027\010Dtracing",
     "from the kernel's ftrace, which is another tool: read it with trace-cmd."},
    {"\177ELF", "a program, not a trace. " HOW_TO_RECORD},
    {"\037\213", "compressed with gzip. If it holds a trace, unpack it first."},
    {"\050\265\057\375", "compressed with zstd. If it holds a trace, unpack it first."},
    {"\3757zXZ", "compressed with xz. If it holds a trace, unpack it first."},
    {"PK\003\004", "a zip archive. If it holds a trace, unpack it first."},
    {"\211FTRACE\r\n", "a trace whose line ends were converted. Copy it again, as a binary file."},
};

bool fail_foreign_file(GError **error, const char *path, const char *start, size_t size) {
    if (size == 0)
        return fail(error,
                    "%s is empty. The disk may have been full, or a copy cut short: record again.",
                    path);
    for (size_t i = 0; i < G_N_ELEMENTS(known_files); i++) {
        size_t length = strlen(known_files[i].magic);
        if (size >= length && memcmp(start, known_files[i].magic, length) == 0)
            return fail(error, "%s is %s", path, known_files[i].description);
    }
    return fail(error, "%s is not a trace written by libftrace.so. " HOW_TO_RECORD, path);
}
