/* One thread that does nothing but call, for the given number of seconds. Prints its events a
 * second. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static volatile unsigned long calls;

__attribute__((noinline)) static void branch(int depth) {
    calls++;
    for (int i = 0; i < depth; i++)
        branch(i);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    double start = now(), seconds = argc > 1 ? atof(argv[1]) : 1;
    while (now() - start < seconds)
        branch(16);
    printf("%.0f\n", 2.0 * (double)calls / (now() - start));
    return 0;
}
