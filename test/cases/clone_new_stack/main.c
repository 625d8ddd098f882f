/* One child is like a fork and one like posix_spawn's; neither runs a fork handler. */
#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#define NOINLINE __attribute__((noinline))

static _Alignas(16) char stack[128 * 1024];
static volatile int total;

static void step(void) {
    total++;
}

static int child_main(void *arg) {
    for (int i = 0; i < 50; i++)
        step();
    return arg ? 1 : 9;
}

NOINLINE static int collect(void) {
    int status;
    wait(&status);
    return WEXITSTATUS(status);
}

NOINLINE static int launch(int flags) {
    clone(child_main, stack + sizeof stack, flags | SIGCHLD, NULL);
    return collect();
}

int main(void) {
    int statuses = launch(0);
    statuses += launch(CLONE_VM | CLONE_VFORK);
    printf("statuses %d, steps %d\n", statuses, total);
    return 0;
}
