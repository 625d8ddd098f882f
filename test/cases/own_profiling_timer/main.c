/* Looks for the marks that a sampler might leave on a process. */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>

static const struct itimerval soon = {.it_value = {.tv_usec = 2000}};
static volatile sig_atomic_t ticks, total;

static void on_tick(int number) {
    if (number == SIGPROF && ++ticks < 3)
        setitimer(ITIMER_PROF, &soon, NULL);
}

static void step(void) {
    total++;
}

static void burn(void) {
    signal(SIGPROF, on_tick);
    setitimer(ITIMER_PROF, &soon, NULL);
    while (ticks < 3)
        step();
}

static int nap(void) {
    return poll(NULL, 0, 1) != 0;
}

int main(void) {
    sigset_t before, after;
    struct stat tasks;
    int interrupted = 0, mask_kept = 1;
    sigemptyset(&before);
    sigaddset(&before, SIGUSR1);
    sigprocmask(SIG_SETMASK, &before, NULL);
    burn();
    for (int i = 0; i < 20; i++)
        interrupted += nap();
    sigprocmask(SIG_SETMASK, NULL, &after);
    for (int number = 1; number < NSIG; number++)
        mask_kept &= sigismember(&before, number) == sigismember(&after, number);
    stat("/proc/self/task", &tasks);
    printf("ticks %d, interrupted %d, mask kept %d, threads %d, children %d\n", ticks, interrupted,
           mask_kept, (int)tasks.st_nlink - 2, waitpid(-1, NULL, WNOHANG | __WALL) >= 0);
    return 0;
}
