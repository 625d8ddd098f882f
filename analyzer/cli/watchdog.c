#include "cli/watchdog.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct Watchdog {
    unsigned seconds;
    GHashTable *spared; /* the children that we had before the program */
};

static volatile sig_atomic_t watched_pid, expired;

static bool is_child(GPid pid) {
    siginfo_t state;
    return waitid(P_PID, pid, &state, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static GHashTable *list_children(void) {
    GHashTable *children = g_hash_table_new(NULL, NULL);
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        guint64 pid = 0;
        if (g_ascii_string_to_unsigned(name, 10, 1, G_MAXINT, &pid, NULL) && is_child((GPid)pid))
            g_hash_table_add(children, GINT_TO_POINTER(pid));
    }
    return children;
}

Watchdog *watchdog_new(unsigned seconds) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    expired = false;
    Watchdog *watchdog = g_new(Watchdog, 1);
    *watchdog = (Watchdog){seconds, list_children()};
    return watchdog;
}

static void expire(G_GNUC_UNUSED int signal_number) {
    expired = true;
    kill(watched_pid, SIGKILL);
}

void watchdog_watch(const Watchdog *watchdog, GPid pid) {
    watched_pid = pid;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = expire}, NULL);
    sigset_t alarm_only;
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGALRM);
    pthread_sigmask(SIG_UNBLOCK, &alarm_only, NULL);
    alarm(watchdog->seconds);
}

/* Returns whether there were any. Their own children then become ours. Only children are killed,
 * because no other process can take over the id of a child that has not been waited for. */
static bool kill_new_children(const Watchdog *watchdog) {
    g_autoptr(GHashTable) children = list_children();
    bool found = false;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, children);
    for (void *child; g_hash_table_iter_next(&iterator, &child, NULL);) {
        GPid pid = GPOINTER_TO_INT(child);
        if (g_hash_table_contains(watchdog->spared, child) || kill(pid, SIGKILL) != 0)
            continue;
        TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
        found = true;
    }
    return found;
}

bool watchdog_finish(Watchdog *watchdog) {
    alarm(0);
    while (expired && kill_new_children(watchdog))
        continue;
    g_hash_table_unref(watchdog->spared);
    g_free(watchdog);
    return expired;
}
