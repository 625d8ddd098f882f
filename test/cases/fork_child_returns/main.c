/* Three rounds of forking make eight processes; each writes one byte into a pipe. */
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile int handlers;

static void before_fork(void) {
    handlers++;
}

static void in_parent(void) {
    handlers += 2;
}

static void in_child(void) {
    handlers += 3;
}

NOINLINE static void split(void) {
    if (fork() > 0)
        wait(NULL);
}

NOINLINE static void descend(void) {
    split();
}

static int leaf(int fd) {
    return write(fd, "x", 1) == 1;
}

int main(void) {
    int ends[2];
    char bytes[16];
    pid_t first = getpid();
    if (pipe(ends) != 0)
        return 1;
    pthread_atfork(before_fork, in_parent, in_child);
    for (int round = 0; round < 3; round++)
        descend();
    if (leaf(ends[1]) && getpid() == first)
        printf("leaves %zd\n", read(ends[0], bytes, sizeof bytes));
    return 0;
}
