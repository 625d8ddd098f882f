/* Each child finishes the interrupted call, makes one of its own, and ends. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct itimerval soon = {.it_value = {.tv_usec = 100}};
static volatile sig_atomic_t is_child, forks, children, total;

static void on_alarm(int number) {
    int status = number;
    if (_Fork() == 0) {
        is_child = 1;
        return;
    }
    wait(&status);
    children += WIFEXITED(status) && WEXITSTATUS(status) == 7;
    if (++forks < 40)
        setitimer(ITIMER_REAL, &soon, NULL);
}

static void step(void) {
    total++;
}

static int child_work(void) {
    return 7;
}

int main(void) {
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &soon, NULL);
    while (forks < 40 && !is_child)
        step();
    if (is_child)
        _exit(child_work());
    printf("children %d\n", children);
    return 0;
}
