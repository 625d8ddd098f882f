#include "cli/run.h"

#include <glob.h>
#include <string.h>
#include <sys/wait.h>

#include "base/error.h"
#include "cli/check.h"
#include "cli/console.h"
#include "cli/implied_patch.h"
#include "cli/launch.h"
#include "cli/report.h"
#include "trace/clock.h"
#include "trace/death.h"

/* A glob for every name that the shim could make of `path`. */
static char *trace_glob(const char *path) {
    GString *pattern = g_string_new(NULL);
    for (const char *next = path; *next; next++) {
        if (next[0] == '%' && next[1] && strchr("phe", next[1])) {
            g_string_append_c(pattern, '*');
            next++;
            continue;
        }
        if (next[0] == '%' && next[1] == '%')
            next++;
        if (strchr("*?[\\", *next))
            g_string_append_c(pattern, '\\');
        g_string_append_c(pattern, *next);
    }
    return g_string_free(pattern, FALSE);
}

/* Every trace file is born with a header of its own, so a copy of its checksum identifies it. */
static bool read_identity(const char *path, uint64_t *identity) {
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    FtFileHeader header = {0};
    bool read = fread(&header, offsetof(FtFileHeader, end), 1, file) == 1;
    fclose(file);
    *identity = header.checksum;
    return read && memcmp(header.magic, FT_FILE_MAGIC, sizeof header.magic) == 0;
}

char **run_new_traces(const char *path, GHashTable *known) {
    g_autofree char *pattern = trace_glob(path);
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    glob_t matches = {0};
    glob(pattern, 0, NULL, &matches);
    for (size_t i = 0; i < matches.gl_pathc; i++) {
        uint64_t identity = 0;
        if (read_identity(matches.gl_pathv[i], &identity) &&
            g_hash_table_add(known, g_memdup2(&identity, sizeof identity)))
            g_strv_builder_add(found, matches.gl_pathv[i]);
    }
    globfree(&matches);
    return g_strv_builder_end(found);
}

GHashTable *run_known_traces(const char *path) {
    GHashTable *known = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_strfreev(run_new_traces(path, known));
    return known;
}

char **run_environment(const char *path, GError **error) {
    if (!g_file_test(path, G_FILE_TEST_EXISTS) || g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return launch_environment(path, error);
    fail(error, "--run cannot read a trace back from %s. Name a file with --trace FILE.", path);
    return NULL;
}

static bool record(char **program, const char *path, int *wait_status, GError **error) {
    implied_patch_for_program(program);
    g_auto(GStrv) environment = run_environment(path, error);
    return environment && launch_run(program, environment, OUR_STREAMS, NULL, wait_status, error);
}

int run_and_report(const Arguments *arguments, GError **error) {
    char **program = arguments->invocation.program;
    const char *path = run_trace_path();
    g_autoptr(GHashTable) known = run_known_traces(path);

    int wait_status = 0;
    if (!record(program, path, &wait_status, error))
        return EXIT_ERROR;
    FtDeath death = {.pid = (uint32_t)launch_last_pid(), .ns = machine_monotonic_ns()};
    int program_status = launch_exit_status(wait_status);
    if (program_status != 0) {
        g_autofree char *ending = launch_describe_status(wait_status);
        console_message("%s %s", program[0], ending);
    }

    g_auto(GStrv) traces = run_new_traces(path, known);
    /* Writing a core dump takes a time that is not the program's. */
    for (char **trace = traces; *trace && WIFSIGNALED(wait_status) && !WCOREDUMP(wait_status);
         trace++)
        death_append(*trace, death);
    int status = EXIT_FINE;
    if (!*traces) {
        check_explain_empty_run(&arguments->invocation);
        status = EXIT_FINDING;
    } else if (!report_on(arguments, (const char *const *)traces, error)) {
        status = EXIT_ERROR;
    }
    return program_status != 0 ? program_status : status;
}
