#include "cli/counter.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

const char *const counter_events[] = {"instructions", "page-faults", "none", NULL};

int counter_open(CounterEvent event, const char **refusal) {
    bool is_hardware = event == COUNTER_INSTRUCTIONS;
    /* It is ours, but only the copies that our children inherit are ever enabled. */
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = is_hardware ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
        .config = is_hardware ? PERF_COUNT_HW_INSTRUCTIONS : PERF_COUNT_SW_PAGE_FAULTS,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = 1,
        .inherit = 1,
        .enable_on_exec = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    int counter = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (counter < 0)
        *refusal = errno == EACCES || errno == EPERM ? "perf_event is not permitted here"
                                                     : "this machine offers no such counter";
    return counter;
}

double counter_finish(int counter, const char **refusal) {
    /* A count that was scaled up from a part of the run is not steady enough. */
    const double ENOUGH_OF_THE_RUN = 0.999;
    struct {
        uint64_t count, enabled_ns, running_ns;
    } reading = {0};
    if (read(counter, &reading, sizeof reading) != sizeof reading || !reading.count)
        *refusal = "the counter did not count";
    else if ((double)reading.running_ns < ENOUGH_OF_THE_RUN * (double)reading.enabled_ns)
        *refusal = "the counter missed a part of the run";
    close(counter);
    return (double)reading.count;
}
