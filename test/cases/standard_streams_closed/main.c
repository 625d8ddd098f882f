/* Writes to stderr regardless, as many programs do. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static volatile int total;

static void step(void) {
    total++;
}

static int is_closed(int fd) {
    return fcntl(fd, F_GETFD) < 0;
}

int main(void) {
    fputs("this goes nowhere\n", stderr);
    for (int i = 0; i < 100000; i++)
        step();
    printf("closed %d\n", is_closed(STDIN_FILENO) + is_closed(STDERR_FILENO));
    return 0;
}
