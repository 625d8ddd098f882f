#include "cli/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/console.h"

struct Destination {
    const char *name; /* for messages */
    FILE *stream;
    int descriptor;
    int write_errno;      /* of the first write that failed */
    char *final_path;     /* of a regular file, which is written as `temporary_path` */
    char *temporary_path; /* NULL once it is renamed */
    bool begun;
    bool owes_legend;
    bool wants_pager;
    GPid pager;
};

static const char *volatile unfinished_file;

static void remove_unfinished_file(void) {
    if (unfinished_file)
        unlink(unfinished_file);
}

static void end_by_signal(int signal_number) {
    remove_unfinished_file();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void remove_at_sudden_end(const char *path) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    unfinished_file = path;
    at_quick_exit(remove_unfinished_file);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        if (signal(signals[i], end_by_signal) == SIG_IGN)
            signal(signals[i], SIG_IGN);
}

/* Without a usable pager, the results go straight to the terminal. */
static void start_pager(Destination *destination) {
    const char *chosen = g_getenv("PAGER"), *command = chosen ? chosen : "less";
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(command, NULL, &words, NULL))
        return;
    g_autofree char *program = g_find_program_in_path(words[0]);
    if (!program)
        return;
    /* F: leave at once if it all fits; R: pass colours; X: leave the text on the screen. */
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LESS", "FRX", FALSE);
    environment = g_environ_setenv(environment, "LESSCHARSET", "utf-8", FALSE);
    char *shell[] = {"/bin/sh", "-c", (char *)command, NULL};
    int input = -1;
    if (!g_spawn_async_with_pipes(NULL, shell, environment, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
                                  &destination->pager, &input, NULL, NULL, NULL))
        return;
    close(destination->descriptor);
    destination->descriptor = input;
    signal(SIGINT, SIG_IGN); /* Ctrl-C is the pager's, which must not lose its terminal */
}

/* Until now the terminal was the progress bar's. */
static void begin_writing(Destination *destination) {
    destination->begun = true;
    console_allow_progress(destination->final_path != NULL);
    if (destination->wants_pager)
        start_pager(destination);
}

/* stdio forgets why a write failed, so the stream writes through this. */
static ssize_t write_all(void *cookie, const char *bytes, size_t size) {
    Destination *destination = cookie;
    if (!destination->begun)
        begin_writing(destination);
    size_t done = 0;
    while (done < size && !destination->write_errno) {
        ssize_t written = write(destination->descriptor, bytes + done, size - done);
        if (written >= 0)
            done += written;
        else if (errno == EAGAIN)
            g_poll(&(GPollFD){.fd = destination->descriptor, .events = G_IO_OUT}, 1, -1);
        else if (errno != EINTR)
            destination->write_errno = errno;
    }
    return (ssize_t)done;
}

static bool cannot_write(const char *name, int error_number, GError **error) {
    return fail(error, "cannot write %s: %s", name, g_strerror(error_number));
}

/* /dev/stdout counts even when it leads to a regular file, which the shell has opened for us. */
static bool is_stdout(const char *path) {
    struct stat named, standard;
    if (!path || strcmp(path, "-") == 0)
        return true;
    return stat(path, &named) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
           named.st_dev == standard.st_dev && named.st_ino == standard.st_ino;
}

bool destination_check(const OutputRequest *request, GError **error) {
    const char *path = request->path;
    if (is_stdout(path))
        return true;
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return cannot_write(path, EISDIR, error);
    g_autofree char *folder = g_path_get_dirname(path);
    if (access(g_file_test(path, G_FILE_TEST_EXISTS) ? path : folder, W_OK) != 0)
        return cannot_write(path, errno, error);
    return true;
}

static int open_file(Destination *destination, const char *path) {
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);

    g_autofree char *target = realpath(path, NULL); /* a link stays a link */
    destination->final_path = g_strdup(target ? target : path);
    g_autofree char *folder = g_path_get_dirname(destination->final_path);
    g_autofree char *temporary = g_build_filename(folder, ".ftrace-XXXXXX", NULL);
    int mode = exists ? (int)(status.st_mode & ACCESSPERMS) : DEFFILEMODE;
    int descriptor = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, mode);
    if (descriptor >= 0) {
        destination->temporary_path = g_steal_pointer(&temporary);
        remove_at_sudden_end(destination->temporary_path);
    }
    return descriptor;
}

static bool is_capable_terminal(int descriptor) {
    return isatty(descriptor) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

bool destination_wants_colour(ColourChoice choice, int descriptor) {
    const char *no_colour = g_getenv("NO_COLOR");
    if (choice != COLOUR_AUTO)
        return choice == COLOUR_ALWAYS;
    return is_capable_terminal(descriptor) && !(no_colour && *no_colour);
}

static bool open_descriptor(Destination *destination, const char *path, bool binary,
                            GError **error) {
    destination->name = path ? path : "the output";
    destination->descriptor = path ? open_file(destination, path)
                                   : fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (destination->descriptor < 0)
        return cannot_write(destination->name, errno, error);
    if (binary && isatty(destination->descriptor))
        return fail(error, "this format is not for a terminal. Name a file with -o FILE.");
    return true;
}

Destination *destination_open(const OutputRequest *request, bool binary, Output *output,
                              GError **error) {
    if (!destination_check(request, error))
        return NULL;
    Destination *destination = g_new0(Destination, 1);
    bool to_stdout = is_stdout(request->path);
    if (!open_descriptor(destination, to_stdout ? NULL : request->path, binary, error)) {
        destination_free(destination);
        return NULL;
    }

    int descriptor = destination->descriptor;
    destination->stream =
        fopencookie(destination, "w", (cookie_io_functions_t){.write = write_all});
    *output = (Output){
        .stream = destination->stream,
        .format = request->format,
        .colour =
            request->format == FORMAT_TEXT && destination_wants_colour(request->colour, descriptor),
        .width = request->width ? request->width : console_width(descriptor),
        .full_names = request->full_names,
        .pruning = request->pruning,
        .owes_legend = &destination->owes_legend,
    };
    destination->wants_pager =
        to_stdout && !request->no_pager && is_capable_terminal(descriptor) && isatty(STDIN_FILENO);
    /* Failed writes are handled below, so that warnings and the exit status survive them. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return destination;
}

static void close_stream(Destination *destination) {
    if (destination->stream)
        fclose(g_steal_pointer(&destination->stream));
    if (destination->descriptor >= 0 && close(destination->descriptor) != 0 &&
        !destination->write_errno)
        destination->write_errno = errno;
    destination->descriptor = -1;
    if (destination->pager)
        TEMP_FAILURE_RETRY(waitpid(destination->pager, NULL, 0));
    destination->pager = 0;
    console_allow_progress(true);
}

bool destination_commit(Destination *destination, GError **error) {
    close_stream(destination);
    if (destination->write_errno && destination->write_errno != EPIPE)
        return cannot_write(destination->name, destination->write_errno, error);
    if (destination->temporary_path &&
        rename(destination->temporary_path, destination->final_path) != 0)
        return cannot_write(destination->name, errno, error);
    unfinished_file = NULL;
    g_clear_pointer(&destination->temporary_path, g_free);
    return true;
}

void destination_free(Destination *destination) {
    close_stream(destination);
    if (destination->temporary_path)
        unlink(destination->temporary_path);
    unfinished_file = NULL;
    g_free(destination->temporary_path);
    g_free(destination->final_path);
    g_free(destination);
}

bool destination_spare_inputs(const char *output, const char *const *paths, GError **error) {
    struct stat target, source;
    if (!output || stat(output, &target) != 0 || !S_ISREG(target.st_mode))
        return true;
    for (; *paths; paths++)
        if (stat(*paths, &source) == 0 && source.st_dev == target.st_dev &&
            source.st_ino == target.st_ino)
            return fail(error, "-o %s would replace the input. Choose another name.", output);
    return true;
}
