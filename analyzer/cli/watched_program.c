#include "cli/watched_program.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/console.h"
#include "cli/launch.h"
#include "cli/run.h"

static bool start_off_terminal(WatchedProgram *program, char **argv, char **environment,
                               GError **error) {
    int file = g_file_open_tmp("ftrace-output-XXXXXX", &program->output_path, error);
    if (file < 0)
        return false;
    fcntl(file, F_SETFD, FD_CLOEXEC);
    fcntl(file, F_SETFL, O_APPEND);
    flock(file, LOCK_SH); /* lasts as long as any descendant can write to it */
    Streams streams = {.no_input = isatty(STDIN_FILENO),
                       .output = file,
                       .errors = isatty(STDERR_FILENO) ? file : -1};
    bool started = launch_start(argv, environment, streams, &program->pid, error);
    close(file);
    return started;
}

WatchedProgram *watched_program_start(char **argv, bool keep_off_terminal, GError **error) {
    const char *path = run_trace_path();
    if (strstr(path, "%p") || strstr(path, "%e")) {
        fail(error,
             "--top follows one file, and %s may stand for many. Name one with --trace FILE.",
             path);
        return NULL;
    }
    g_auto(GStrv) environment = run_environment(path, error);
    if (!environment)
        return NULL;
    WatchedProgram *program = g_new(WatchedProgram, 1);
    *program = (WatchedProgram){.name = argv[0], .old_traces = run_known_traces(path)};
    if (keep_off_terminal ? !start_off_terminal(program, argv, environment, error)
                          : !launch_start(argv, environment, OUR_STREAMS, &program->pid, error))
        g_clear_pointer(&program, watched_program_free);
    return program;
}

/* The file stays if it may yet grow, or cannot be printed, as when the terminal has gone. */
static void print_output(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    bool complete = flock(fd, LOCK_EX | LOCK_NB) == 0;
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, NULL);
    close(fd);
    size_t size = file ? g_mapped_file_get_length(file) : 0;
    bool printed = size == 0 || fwrite(g_mapped_file_get_contents(file), size, 1, stdout) == 1;
    if (!file || !printed || fflush(stdout) != 0)
        console_message("the program's output is in %s", path);
    else if (!complete)
        console_message("a process that the program started goes on, and writes to %s", path);
    else
        unlink(path);
}

void watched_program_free(WatchedProgram *program) {
    if (program->output_path)
        print_output(program->output_path);
    g_hash_table_unref(program->old_traces);
    g_free(program->output_path);
    g_free(program);
}

char **watched_program_new_traces(WatchedProgram *program) {
    return run_new_traces(run_trace_path(), program->old_traces);
}

bool watched_program_is_running(WatchedProgram *program) {
    if (program->pid && waitpid(program->pid, &program->wait_status, WNOHANG) != 0)
        program->pid = 0;
    return program->pid != 0;
}

void watched_program_stop(WatchedProgram *program, int signal_number) {
    if (!watched_program_is_running(program))
        return;
    if (signal_number)
        kill(program->pid, signal_number);
    program->wait_status = launch_wait(program->pid);
    program->pid = 0;
}
