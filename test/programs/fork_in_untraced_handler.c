/* A handler without hooks forks with -DFORK, often inside a hook, and the child returns from it.
 * Prints how many children did not end well. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FORKS = 300 };

static const struct itimerval soon = {.it_value = {.tv_usec = 100}};
static volatile sig_atomic_t is_child, forks, failures, total;

__attribute__((no_instrument_function)) static void on_alarm(int number) {
    int status = number;
    if ((is_child = FORK == 0))
        return;
    wait(&status);
    failures += status != 0;
    if (++forks < FORKS && !failures)
        setitimer(ITIMER_REAL, &soon, NULL);
}

static void step(void) {
    total++;
}

int main(void) {
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &soon, NULL);
    while (forks < FORKS && !failures && !is_child)
        step();
    if (is_child)
        _exit(0);
    printf("%d\n", failures);
    return 0;
}
