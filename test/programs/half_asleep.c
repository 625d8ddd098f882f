/* nap() computes for 10 ms of CPU time and sleeps for 10 ms, as many times as the argument says. It
 * prints the nanoseconds that it spent off the CPU. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { HALF_NS = 10000000 };

__attribute__((no_instrument_function)) static long long now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void nap(void) {
    for (long long end = now(CLOCK_THREAD_CPUTIME_ID) + HALF_NS;
         now(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (volatile int i = 0; i < 20000; i++)
            continue;
    nanosleep(&(struct timespec){.tv_nsec = HALF_NS}, NULL);
}

int main(int argc, char **argv) {
    long long start = now(CLOCK_MONOTONIC), cpu_start = now(CLOCK_THREAD_CPUTIME_ID);
    for (int i = atoi(argv[argc - 1]); i > 0; i--)
        nap();
    long long cpu = now(CLOCK_THREAD_CPUTIME_ID) - cpu_start;
    printf("%lld\n", now(CLOCK_MONOTONIC) - start - cpu);
}
