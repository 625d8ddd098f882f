/* Watches the clock between instrumented calls for one second of its own, and prints the percentage
 * that interruptions add. Timing whole runs cannot resolve 2% on a shared machine; this can,
 * because it leaves out the long gaps in which other programs ran. */
#include <stdio.h>
#include <time.h>

enum { SHORTEST_GAP_NS = 700, LONGEST_GAP_NS = 200000, DURATION_NS = 1000000000 };

__attribute__((no_instrument_function)) static long long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static long long last_ns, undisturbed_ns, interrupted_ns;

static void watch(void) {
    for (int i = 0; i < 100; i++) {
        long long ns = now(), gap_ns = ns - last_ns;
        last_ns = ns;
        if (gap_ns < SHORTEST_GAP_NS)
            undisturbed_ns += gap_ns;
        else if (gap_ns < LONGEST_GAP_NS)
            interrupted_ns += gap_ns;
    }
}

int main(void) {
    while (undisturbed_ns < DURATION_NS)
        watch();
    printf("%f\n", 100.0 * (double)interrupted_ns / (double)undisturbed_ns);
    return 0;
}
