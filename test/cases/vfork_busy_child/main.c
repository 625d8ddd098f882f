/* The child shares the parent's memory, but not its descriptors. */
#define _GNU_SOURCE
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile int total;

static void step(void) {
    total++;
}

NOINLINE static void try_exec(void) {
    closefrom(3);
    for (int i = 0; i < 100000; i++)
        step();
    execl("./absent", "absent", (char *)NULL);
    _exit(127);
}

NOINLINE static int launch(void) {
    int status;
    if (vfork() == 0)
        try_exec();
    wait(&status);
    return WEXITSTATUS(status);
}

static void carry_on(void) {
    for (int i = 0; i < 100000; i++)
        step();
}

int main(void) {
    int status = launch();
    carry_on();
    printf("status %d, steps %d\n", status, total);
    return 0;
}
