/* A process's first call is the slowest to record, so that is where the signals arrive. Each child
 * finishes the interrupted call, makes it once more, and ends. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t is_child, has_forked, total;

static void on_alarm(int number) {
    (void)number;
    is_child = _Fork() == 0;
    has_forked = 1;
}

static void step(void) {
    total++;
}

int main(void) {
    int children = 0, status = 0;
    signal(SIGALRM, on_alarm);
    for (int i = 1; i <= 40; i++) {
        if (fork() == 0) {
            setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {.tv_usec = 2 * i}}, NULL);
            while (!has_forked)
                step();
            step();
            _exit(is_child || (wait(&status) > 0 && status == 7 << 8) ? 7 : 1);
        }
        children += wait(&status) > 0 && status == 7 << 8;
    }
    printf("children %d\n", children);
    return 0;
}
