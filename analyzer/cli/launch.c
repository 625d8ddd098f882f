#include "cli/launch.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/shim_options.h"

#define SHIM_NAME "libftrace.so"

/* How many folders the executable lies below the prefix, as "../..". */
static char *path_to_prefix(void) {
    g_auto(GStrv) folders = g_strsplit(INSTALL_BINDIR, "/", -1);
    GString *path = g_string_new(".");
    for (char **folder = folders; *folder; folder++)
        g_string_append(path, "/..");
    return g_string_free(path, FALSE);
}

char *launch_find_shim(GError **error) {
    g_autofree char *executable = g_file_read_link("/proc/self/exe", error);
    if (!executable)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(executable);
    g_autofree char *upward = path_to_prefix();
    g_autofree char *prefix = g_canonicalize_filename(upward, folder);
    g_autofree char *installed = g_canonicalize_filename(INSTALL_LIBDIR "/" SHIM_NAME, prefix);
    g_autofree char *built = g_canonicalize_filename("../../preload/" SHIM_NAME, folder);
    if (g_file_test(installed, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer(&installed);
    if (g_file_test(built, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer(&built);
    fail(error, "cannot find the shim at %s. Install ftrace again.", installed);
    return NULL;
}

/* What the user has listed stays first: a sanitizer's run-time library insists on that. */
static char **append_to_list(char **environment, const char *variable, const char *item) {
    const char *old = g_environ_getenv(environment, variable);
    g_autofree char *list = old && *old ? g_strconcat(old, ":", item, NULL) : g_strdup(item);
    return g_environ_setenv(environment, variable, list, TRUE);
}

static char **preload(char **environment, const char *shim) {
    if (!strchr(shim, ' '))
        return append_to_list(environment, "LD_PRELOAD", shim);
    /* The loader splits LD_PRELOAD at spaces, but not its search path. */
    g_autofree char *folder = g_path_get_dirname(shim);
    environment = append_to_list(environment, "LD_LIBRARY_PATH", folder);
    return append_to_list(environment, "LD_PRELOAD", SHIM_NAME);
}

char **launch_environment(const char *trace_path, GError **error) {
    g_autofree char *shim = launch_find_shim(error);
    if (!shim)
        return NULL;
    char **environment = preload(g_environ_unsetenv(g_get_environ(), "FTRACE_RUN"), shim);
    environment = shim_options_apply(environment);
    return g_environ_setenv(environment, "FTRACE_OUTPUT", trace_path, TRUE);
}

static const int stop_signals[] = {SIGINT, SIGQUIT, SIGTERM};

static void mask_stop_signals(int how) {
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
        sigaddset(&set, stop_signals[i]);
    pthread_sigmask(how, &set, NULL);
}

/* `mask` is the program's signal mask, or NULL for ours. */
static bool spawn(char **argv, char **environment, Streams streams, const sigset_t *mask, GPid *pid,
                  GError **error) {
    signal(SIGCHLD, SIG_DFL); /* while it is ignored, the exit status is thrown away */
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    if (mask) {
        posix_spawnattr_setsigmask(&attributes, mask);
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    }
    /* Not g_spawn, which resets signals that the user's shell has told the program to ignore. */
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (streams.output >= 0)
        posix_spawn_file_actions_adddup2(&actions, streams.output, STDOUT_FILENO);
    if (streams.errors >= 0)
        posix_spawn_file_actions_adddup2(&actions, streams.errors, STDERR_FILENO);
    if (streams.no_input)
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    int failure = posix_spawnp(pid, argv[0], &actions, &attributes, argv, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (!failure)
        return true;
    if (!strchr(argv[0], '/') && g_file_test(argv[0], G_FILE_TEST_IS_REGULAR))
        return fail(error, "cannot run %s: it is not on the PATH. Write ./%s", argv[0], argv[0]);
    return fail(error, "cannot run %s: %s", argv[0], g_strerror(failure));
}

bool launch_start(char **argv, char **environment, Streams streams, GPid *pid, GError **error) {
    return spawn(argv, environment, streams, NULL, pid, error);
}

static volatile sig_atomic_t awaited_pid, interrupted;

static void pass_on(int signal_number, siginfo_t *info, void *context) {
    (void)context;
    interrupted = true;
    /* The terminal's signals have reached the whole process group already. */
    if (info->si_code != SI_KERNEL)
        kill(awaited_pid, signal_number);
}

int launch_wait(GPid pid) {
    struct sigaction handler = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO};
    struct sigaction previous[G_N_ELEMENTS(stop_signals)];
    awaited_pid = pid;
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++) {
        /* A shell has a job in the background ignore the terminal's signals. */
        sigaction(stop_signals[i], NULL, &previous[i]);
        if (previous[i].sa_handler != SIG_IGN)
            sigaction(stop_signals[i], &handler, NULL);
    }
    mask_stop_signals(SIG_UNBLOCK);
    int wait_status = 0;
    /* Any other child is an adopted orphan, whose end the program may be waiting to see. */
    for (GPid ended = 0; ended != pid && ended != -1;)
        ended = (GPid)TEMP_FAILURE_RETRY(wait(&wait_status));
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
        sigaction(stop_signals[i], &previous[i], NULL);
    return wait_status;
}

bool launch_run(char **argv, char **environment, Streams streams, const Watchdog *watchdog,
                int *wait_status, GError **error) {
    sigset_t original;
    pthread_sigmask(SIG_BLOCK, NULL, &original);
    mask_stop_signals(SIG_BLOCK);
    GPid pid = 0;
    bool started = spawn(argv, environment, streams, &original, &pid, error);
    if (started && watchdog)
        watchdog_watch(watchdog, pid);
    if (started)
        *wait_status = launch_wait(pid);
    pthread_sigmask(SIG_SETMASK, &original, NULL);
    return started;
}

GPid launch_last_pid(void) {
    return awaited_pid;
}

bool launch_was_interrupted(void) {
    return interrupted;
}

int launch_exit_status(int wait_status) {
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

char *launch_describe_status(int wait_status) {
    if (!WIFSIGNALED(wait_status))
        return g_strdup_printf("exited with status %d", WEXITSTATUS(wait_status));
    int signal_number = WTERMSIG(wait_status);
    const char *name = sigabbrev_np(signal_number);
    if (!name)
        return g_strdup_printf("was killed by signal %d", signal_number);
    return g_strdup_printf("was killed by SIG%s (%s)", name, strsignal(signal_number));
}
