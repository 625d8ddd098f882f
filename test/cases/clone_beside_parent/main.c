#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILDREN = 2, STEPS = 20000 };
static _Alignas(16) char stacks[CHILDREN][128 * 1024];
static volatile int totals[CHILDREN + 1];

static void step(volatile int *total) {
    ++*total;
}

static void work(volatile int *total) {
    for (int i = 0; i < STEPS; i++)
        step(total);
}

/* The first returns, and the second leaves with its frame open. */
static int child_main(void *total) {
    work(total);
    if (total != &totals[0])
        _exit(2);
    return 1;
}

int main(void) {
    for (int i = 0; i < CHILDREN; i++)
        clone(child_main, stacks[i] + sizeof stacks[i], CLONE_VM | SIGCHLD, (void *)&totals[i]);
    work(&totals[CHILDREN]);
    int statuses = 0;
    for (int status; wait(&status) > 0;)
        statuses += WEXITSTATUS(status);
    work(&totals[CHILDREN]);
    printf("statuses %d, steps %d\n", statuses, totals[0] + totals[1] + totals[2]);
    return 0;
}
