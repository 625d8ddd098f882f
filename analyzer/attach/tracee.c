#include "attach/tracee.h"

#include <sys/ptrace.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STOP_SECONDS = 10, MOST_STOPS_FOLLOWED = 2048 };

/* The threads that are traced but run, with how often each has stopped; NULL unless they are being
 * watched. */
static GHashTable *watched;

static void wake_up(int number) {
    (void)number;
}

/* Without that option, the stop at a system call would become a SIGTRAP if this process died. */
static bool seize(pid_t tid) {
    return ptrace(PTRACE_SEIZE, tid, NULL, PTRACE_O_TRACESYSGOOD) == 0;
}

/* The report of a signal is left in place: then the kernel delivers it even if this process dies.
 */
static bool next_event(siginfo_t *event, int flags) {
    const int kinds = WSTOPPED | WEXITED | __WALL;
    *event = (siginfo_t){0};
    if (waitid(P_ALL, 0, event, kinds | WNOWAIT | flags) != 0 || !event->si_pid)
        return false;
    if (event->si_code != CLD_TRAPPED || event->si_status >= NSIG)
        waitid(P_PID, (id_t)event->si_pid, &(siginfo_t){0}, kinds | WNOHANG);
    return true;
}

int tracee_signal(const Tracee *tracee, int status) {
    enum { TIMER_SIGNAL = 33 }; /* glibc lets no program use it */
    siginfo_t info;
    bool is_sample = status == TIMER_SIGNAL &&
                     ptrace(PTRACE_GETSIGINFO, tracee->tid, NULL, &info) == 0 &&
                     info.si_code == SI_TIMER;
    return status >= NSIG || is_sample ? 0 : status;
}

/* A thread that is woken for a signal which another then takes fails its call without stopping. So
 * its system calls are followed too, until it has made too many to count as one that waits. */
static void look_after(const siginfo_t *event) {
    Tracee tracee = {.tid = event->si_pid};
    void *key = GINT_TO_POINTER(tracee.tid);
    int status = event->si_status, stops = GPOINTER_TO_INT(g_hash_table_lookup(watched, key));
    g_hash_table_remove(watched, key);
    if (event->si_code != CLD_TRAPPED || !tracee_restart_call(&tracee))
        return;
    if (status >> 8 && (status & 0xff) != SIGTRAP) { /* the whole process is being stopped */
        ptrace(PTRACE_DETACH, tracee.tid, NULL, NULL);
        return;
    }
    if (status == SYSCALL_STOP && tracee_is_waiting(&tracee))
        ptrace(PTRACE_INTERRUPT, tracee.tid, NULL, NULL); /* or the kernel would not restart it */
    g_hash_table_insert(watched, key, GINT_TO_POINTER(stops + 1));
    ptrace(stops < MOST_STOPS_FOLLOWED ? PTRACE_SYSCALL : PTRACE_CONT, tracee.tid, NULL,
           tracee_signal(&tracee, status));
}

TraceeOutcome tracee_wait(Tracee *tracee, int seconds, int *status) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = wake_up}, NULL);
    int64_t deadline = g_get_monotonic_time() + (int64_t)seconds * G_USEC_PER_SEC;
    setitimer(ITIMER_REAL, &(struct itimerval){{.tv_sec = 1}, {.tv_sec = seconds}}, NULL);
    siginfo_t event;
    while (next_event(&event, 0) && event.si_pid != tracee->tid &&
           g_get_monotonic_time() < deadline)
        look_after(&event);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    *status = event.si_status;
    tracee->is_stopped = event.si_pid == tracee->tid && event.si_code == CLD_TRAPPED;
    return tracee->is_stopped                   ? TRACEE_STOPPED
           : g_get_monotonic_time() >= deadline ? TRACEE_STUCK
                                                : TRACEE_GONE;
}

void tracees_idle(void) {
    enum { MOMENT_US = 1000 };
    siginfo_t event;
    for (int64_t end = g_get_monotonic_time() + MOMENT_US; g_get_monotonic_time() < end;)
        if (next_event(&event, WNOHANG))
            look_after(&event);
        else
            g_usleep(MOMENT_US / 10);
}

static TraceeOutcome ask_to_stop(Tracee *tracee, const Target *target, pid_t tid) {
    *tracee = (Tracee){.target = target, .tid = tid};
    if ((watched && g_hash_table_remove(watched, GINT_TO_POINTER(tid))) || seize(tid))
        return ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) == 0 ? TRACEE_STOPPED : TRACEE_GONE;
    g_autofree char *state = target_status(tid, "State");
    return *state && *state != 'Z' && *state != 'X' ? TRACEE_REFUSED : TRACEE_GONE;
}

static TraceeOutcome await_stop(Tracee *tracee) {
    for (;;) {
        int status = 0;
        TraceeOutcome outcome = tracee_wait(tracee, STOP_SECONDS, &status);
        if (outcome != TRACEE_STOPPED)
            return outcome;
        if (!tracee_settle(tracee))
            continue; /* it has been killed */
        if (status >> 8 == PTRACE_EVENT_STOP)
            return TRACEE_STOPPED;
        /* A signal has come first. */
        ptrace(PTRACE_INTERRUPT, tracee->tid, NULL, NULL);
        ptrace(PTRACE_CONT, tracee->tid, NULL, tracee_signal(tracee, status));
    }
}

TraceeOutcome tracee_stop(Tracee *tracee, const Target *target, pid_t tid) {
    TraceeOutcome outcome = ask_to_stop(tracee, target, tid);
    return outcome == TRACEE_STOPPED ? await_stop(tracee) : outcome;
}

void tracee_release_with(Tracee *tracee, int signal_number) {
    if (tracee->is_stopped) {
        g_hash_table_insert(watched, GINT_TO_POINTER(tracee->tid), GINT_TO_POINTER(0));
        if (tracee->frame) /* only a stop of this kind makes the kernel restart its call */
            ptrace(PTRACE_INTERRUPT, tracee->tid, NULL, NULL);
        ptrace(PTRACE_SYSCALL, tracee->tid, NULL, signal_number);
    }
    tracee->is_stopped = false;
}

void tracee_release(Tracee *tracee) {
    tracee_release_with(tracee, 0);
}

/* A thread may start another until it has stopped, so this goes on until none is new. Each is
 * settled at once: until then, the death of this process would leave it with an EINTR. */
TraceeOutcome tracees_stop_all(GArray *tracees, const Target *target, pid_t except) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_hash_table_add(seen, GINT_TO_POINTER(except));
    for (bool has_new = true; has_new;) {
        has_new = false;
        g_autoptr(GArray) threads = target_threads(target->pid);
        for (guint i = 0; i < threads->len; i++) {
            pid_t tid = g_array_index(threads, pid_t, i);
            if (!g_hash_table_add(seen, GINT_TO_POINTER(tid)))
                continue;
            has_new = true;
            Tracee tracee;
            TraceeOutcome outcome = tracee_stop(&tracee, target, tid);
            if (outcome == TRACEE_STOPPED)
                g_array_append_val(tracees, tracee);
            else if (outcome != TRACEE_GONE)
                return outcome;
        }
    }
    return TRACEE_STOPPED;
}

/* The kernel drops no signal for a traced thread, however ignored, and wakes another for it if that
 * one is stopped. So none is stopped before all are traced. */
void tracees_watch(const Target *target) {
    watched = watched ? watched : g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) threads = target_threads(target->pid);
    g_autoptr(GArray) seized = g_array_new(FALSE, FALSE, sizeof(pid_t));
    for (guint i = 0; i < threads->len; i++)
        if (seize(g_array_index(threads, pid_t, i)))
            g_array_append_val(seized, g_array_index(threads, pid_t, i));
    for (guint i = 0; i < seized->len; i++) {
        pid_t tid = g_array_index(seized, pid_t, i);
        g_hash_table_insert(watched, GINT_TO_POINTER(tid), GINT_TO_POINTER(0));
        ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    }
}

/* Signals for the process go to its first thread, and SIGCHLD to the child's parent. */
static bool attracts_signals(const Tracee *tracee) {
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/children", tracee->tid, tracee->tid);
    g_autofree char *children = NULL;
    return tracee->tid == tracee->target->pid ||
           (g_file_get_contents(path, &children, NULL, NULL) && *children);
}

/* For the same reason those go first; and those that a signal could disturb go last. */
enum { DETACH_TURNS = 4 };

static int detach_turn(const Tracee *tracee) {
    return 2 * !attracts_signals(tracee) + tracee_fears_signals(tracee);
}

/* Only a stopped thread can be detached from. */
void tracees_stop_watching(const Target *target) {
    g_autoptr(GArray) stopped = g_array_new(FALSE, FALSE, sizeof(Tracee));
    g_autoptr(GList) threads = watched ? g_hash_table_get_keys(watched) : NULL;
    for (const GList *thread = threads; thread; thread = thread->next) {
        Tracee tracee;
        if (tracee_stop(&tracee, target, GPOINTER_TO_INT(thread->data)) == TRACEE_STOPPED)
            g_array_append_val(stopped, tracee);
    }
    g_autofree int *turns = g_new(int, stopped->len);
    for (guint i = 0; i < stopped->len; i++)
        turns[i] = detach_turn(&g_array_index(stopped, Tracee, i));
    for (int turn = 0; turn < DETACH_TURNS; turn++)
        for (guint i = 0; i < stopped->len; i++)
            if (turns[i] == turn)
                ptrace(PTRACE_DETACH, g_array_index(stopped, Tracee, i).tid, NULL, NULL);
    g_clear_pointer(&watched, g_hash_table_unref);
}
