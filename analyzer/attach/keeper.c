#include "attach/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "attach/attachment.h"
#include "attach/tracee.h"
#include "base/error.h"

/* The keeper sends two messages: after attaching, and after detaching. Each is lines of warnings,
 * a NUL, and the error if there is one. */
enum { LONGEST_MESSAGE = 16384, NS_PER_SECOND = 1000000000 };

static void tell(int channel, Attachment *attachment, const GError *error) {
    attachment_collect_complaints(attachment);
    GString *message = g_string_append_c(attachment->warnings, '\0');
    g_string_append(message, error ? error->message : "");
    send(channel, message->str, message->len, MSG_NOSIGNAL);
    g_string_truncate(message, 0);
}

static void wake_up(int number) {
    (void)number;
}

/* Until the analyzer says so or dies, the process ends, the time is up or a signal asks. */
static void await_end(int channel, const AttachRequest *request) {
    struct pollfd ends[] = {
        {.fd = channel, .events = POLLIN},
        {.fd = (int)syscall(SYS_pidfd_open, request->pid, 0), .events = POLLIN}};
    struct timespec limit = {request->duration_ns / NS_PER_SECOND,
                             request->duration_ns % NS_PER_SECOND};
    sigset_t none;
    sigemptyset(&none);
    if (ends[1].fd >= 0)
        ppoll(ends, G_N_ELEMENTS(ends), request->duration_ns ? &limit : NULL, &none);
}

static void leave_the_terminal(void) {
    static const int signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        sigaddset(&held, signals[i]);
        signal(signals[i], wake_up);
    }
    pthread_sigmask(SIG_SETMASK, &held, NULL);
    signal(SIGCHLD, SIG_DFL);
    setsid();
}

static G_NORETURN void keep(int channel, const AttachRequest *request) {
    leave_the_terminal();
    Attachment attachment = {.warnings = g_string_new(NULL)};
    GError *error = NULL;
    bool has_begun = attachment_begin(&attachment, request, &error);
    tracees_stop_watching(&attachment.target);
    tell(channel, &attachment, error);
    if (has_begun) {
        await_end(channel, request);
        if (!attachment_end(&attachment, &error))
            g_prefix_error(
                &error,
                "recording has ended, but the shim keeps its memory until the next --attach: ");
        tracees_stop_watching(&attachment.target);
        tell(channel, &attachment, error);
    }
    _exit(0);
}

static bool listen_to(const Keeper *keeper, GPtrArray *warnings, GError **error) {
    g_autofree char *message = g_malloc0(LONGEST_MESSAGE + 2);
    if (TEMP_FAILURE_RETRY(recv(keeper->channel, message, LONGEST_MESSAGE, 0)) <= 0)
        return fail(error,
                    "the process that held the attachment was killed. Recording ends by itself.");
    g_auto(GStrv) lines = g_strsplit(message, "\n", -1);
    for (char **line = lines; *line; line++)
        if (**line)
            g_ptr_array_add(
                warnings,
                g_strdup(*line + (g_str_has_prefix(*line, "ftrace: ") ? strlen("ftrace: ") : 0)));
    const char *problem = message + strlen(message) + 1;
    return !*problem || fail(error, "%s", problem);
}

static void reap(const Keeper *keeper) {
    close(keeper->channel);
    TEMP_FAILURE_RETRY(waitpid(keeper->pid, NULL, 0));
}

bool keeper_start(Keeper *keeper, const AttachRequest *request, GPtrArray *warnings,
                  GError **error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0 ||
        (keeper->pid = fork()) < 0)
        return fail(error, "cannot start a process to attach with: %s", g_strerror(errno));
    close(ends[keeper->pid ? 1 : 0]);
    if (!keeper->pid)
        keep(ends[1], request);
    keeper->channel = ends[0];
    if (listen_to(keeper, warnings, error))
        return true;
    reap(keeper);
    return false;
}

void keeper_finish(Keeper *keeper, GPtrArray *warnings) {
    g_autoptr(GError) problem = NULL;
    shutdown(keeper->channel, SHUT_WR);
    if (!listen_to(keeper, warnings, &problem))
        g_ptr_array_add(warnings, g_strdup(problem->message));
    reap(keeper);
}
