/* Servers do this to set their title in ps. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile int total;

static void step(void) {
    total++;
}

NOINLINE static void work(void) {
    for (int i = 0; i < 1000; i++)
        step();
}

__attribute__((no_instrument_function)) int main(int argc, char **argv) {
    int status;
    for (char **variable = environ; *variable; variable++)
        memset(*variable, 'x', strlen(*variable));
    memset(argv[argc - 1], 'x', strlen(argv[argc - 1]));
    clearenv();
    if (chdir("/") != 0)
        return 1;
    if (fork() == 0) {
        work();
        return 0;
    }
    wait(&status);
    work();
    printf("steps %d, child %d\n", total, status);
    return 0;
}
