#include "kernel/cpu_use.h"

#include <sys/resource.h>

#include "base/clock.h"

typedef enum { COUNT_ALL_TICKS = 0, COUNT_USER_TICKS = 1, COUNT_EXACTLY = 2 } Counter;

/* As pthread_getcpuclockid() makes it. The id 0 is the calling thread. */
static uint64_t read_counter(uint32_t tid, Counter counter) {
    enum { OF_THREAD = 4 };
    return clock_ns((clockid_t)(~tid << 3 | OF_THREAD | counter));
}

/* No header gives the form of these ids, so see that one reads as the clock that has a name. */
static bool ids_work(void) {
    static enum { UNTRIED, WORK, FAIL } verdict;
    if (verdict == UNTRIED) {
        uint64_t before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        uint64_t between = read_counter((uint32_t)SYSTEM_CALL(gettid), COUNT_EXACTLY);
        verdict = before <= between && between <= clock_ns(CLOCK_THREAD_CPUTIME_ID) ? WORK : FAIL;
    }
    return verdict == WORK;
}

uint64_t cpu_use_ns(uint32_t tid) {
    return ids_work() ? read_counter(tid, COUNT_EXACTLY) : 0;
}

uint64_t cpu_use_ticked_ns(void) {
    return ids_work() ? read_counter(0, COUNT_ALL_TICKS) : 0;
}

uint64_t cpu_use_ticked_in_kernel_ns(void) {
    /* In this order, a tick between the two readings cannot pass for one in the kernel. */
    uint64_t all = cpu_use_ticked_ns(), user = all ? read_counter(0, COUNT_USER_TICKS) : 0;
    return all > user ? all - user : 0;
}

long cpu_use_waits(void) {
    struct rusage usage = {0};
    SYSTEM_CALL(getrusage, RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}
