/* nap() computes for 10 ms of CPU time and sleeps for 10 ms, as many times as the argument says. It
 * prints the nanoseconds that its sleeps took. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { HALF_NS = 10000000 };

__attribute__((no_instrument_function)) static long long now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static long long nap(void) {
    for (long long end = now(CLOCK_THREAD_CPUTIME_ID) + HALF_NS;
         now(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (volatile int i = 0; i < 20000; i++)
            continue;
    long long start = now(CLOCK_MONOTONIC);
    nanosleep(&(struct timespec){.tv_nsec = HALF_NS}, NULL);
    return now(CLOCK_MONOTONIC) - start;
}

int main(int argc, char **argv) {
    long long asleep = 0;
    for (int i = atoi(argv[argc - 1]); i > 0; i--)
        asleep += nap();
    printf("%lld\n", asleep);
}
