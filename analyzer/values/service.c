#include "values/service.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "base/error.h"
#include "ftrace_args.h"
#include "values/describe.h"

typedef struct {
    const char *folder;
    const GPtrArray *requests;
    const char *const *directories;
} Service;

static void answer_question(const Service *service, const char *question) {
    size_t length = strspn(question, "0123456789abcdef-");
    g_autofree char *file = g_strdup_printf("%s/%.*s", service->folder, (int)length, question);
    if (!length || question[length] != ' ' || g_file_test(file, G_FILE_TEST_EXISTS))
        return;
    g_autoptr(GString) answer = g_string_new(NULL);
    describe_module(question + length + 1, service->requests, service->directories, answer);
    /* If the disk is full, ending lets the shim see that no answer will come. */
    if (!g_file_set_contents_full(file, answer->str, (gssize)answer->len,
                                  G_FILE_SET_CONTENTS_CONSISTENT |
                                      G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                  S_IRUSR | S_IWUSR, NULL))
        _exit(1);
}

static void serve(const Service *service, int fifo, int lifeline) {
    g_autoptr(GString) pending = g_string_new(NULL);
    struct pollfd watched[] = {{.fd = fifo, .events = POLLIN}, {.fd = lifeline, .events = POLLIN}};
    while (TEMP_FAILURE_RETRY(poll(watched, G_N_ELEMENTS(watched), -1)) > 0 &&
           !watched[1].revents) {
        char bytes[PIPE_BUF];
        ssize_t count = read(fifo, bytes, sizeof bytes);
        g_string_append_len(pending, bytes, MAX(count, 0));
        for (size_t length; (length = strlen(pending->str)) < pending->len;) {
            answer_question(service, pending->str);
            g_string_erase(pending, 0, (gssize)length + 1);
        }
    }
}

static void remove_folder(const char *folder) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_remove(path);
    }
    g_rmdir(folder);
}

/* Nobody who reads our output, or presses Ctrl-C, is to notice the child. */
static void step_aside(void) {
    setsid();
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
}

char *service_start(const GPtrArray *requests, const char *const *directories, GError **error) {
    g_autofree char *made = g_dir_make_tmp("ftrace-args-XXXXXX", error);
    if (!made)
        return NULL;
    g_autofree char *folder = g_canonicalize_filename(made, NULL);
    g_autofree char *path = g_build_filename(folder, FT_ARGS_FIFO, NULL);
    int lifeline[2], fifo = mkfifo(path, S_IRUSR | S_IWUSR) ? -1 : open(path, O_RDWR | O_CLOEXEC);
    pid_t child = fifo < 0 || pipe2(lifeline, O_CLOEXEC) != 0 ? -1 : fork();
    if (child < 0) {
        fail(error, "cannot prepare for --args in %s: %s", folder, g_strerror(errno));
        remove_folder(folder);
        return NULL;
    }
    if (child == 0) {
        close(lifeline[1]);
        step_aside();
        serve(&(Service){folder, requests, directories}, fifo, lifeline[0]);
        remove_folder(folder);
        _exit(0);
    }
    close(fifo);
    close(lifeline[0]);
    return g_steal_pointer(&folder);
}

char *service_answers_given(const char *folder) {
    GString *answers = g_string_new(NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *text = NULL;
        if (!g_str_equal(name, FT_ARGS_FIFO) && g_file_get_contents(path, &text, NULL, NULL))
            g_string_append(answers, text);
    }
    return g_string_free(answers, false);
}

/* The process may have another view of the files. Its executable is in reach even once deleted. */
char *service_answers_for(pid_t pid, const GPtrArray *requests, const char *const *directories) {
    g_autofree char *maps_path = g_strdup_printf("/proc/%d/maps", pid);
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid);
    g_autofree char *executable = g_file_read_link(link, NULL);
    g_autofree char *maps = NULL;
    g_file_get_contents(maps_path, &maps, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(maps ? maps : "", "\n", -1);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GString *answers = g_string_new("\n");
    for (char **line = lines; *line; line++) {
        char *file = strchr(*line, '/'), *rights = strchr(*line, ' ');
        if (!file || !g_str_has_prefix(rights, " r-x") || !g_hash_table_add(seen, file))
            continue;
        g_autofree char *path = g_strdup_printf("/proc/%d/root%s", pid, file);
        bool is_gone = g_strcmp0(file, executable) == 0 && !g_file_test(path, G_FILE_TEST_EXISTS);
        describe_module(is_gone ? link : path, requests, directories, answers);
    }
    return g_string_free(answers, false);
}
