#include "kernel/fault_ring.h"

#include <linux/perf_event.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "kernel/allowance.h"

enum { FAULTS_PER_RECORD = 16 };

static size_t ring_size(void) {
    return 2 * getauxval(AT_PAGESZ);
}

PerfRing *fault_ring_open(void) {
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = PERF_ATTR_SIZE_VER5,
        .config = PERF_COUNT_SW_PAGE_FAULTS,
        .sample_period = FAULTS_PER_RECORD,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    if (!allowance_take(ALLOWANCE_FAULT_RINGS, ring_size()))
        return NULL;
    int fd = (int)SYSTEM_CALL(perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    /* The kernel overwrites a ring that is mapped for reading alone, so it never fills. */
    PerfRing *ring = fd >= 0 ? system_map(fd, 0, ring_size(), PROT_READ, MAP_SHARED) : NULL;
    system_close(fd);
    if (!ring)
        allowance_give_back(ALLOWANCE_FAULT_RINGS);
    return ring;
}

void fault_ring_close(PerfRing *ring) {
    system_unmap(ring, ring_size());
    allowance_give_back(ALLOWANCE_FAULT_RINGS);
}

uint64_t fault_ring_faults_in(uint32_t distance) {
    return (uint64_t)distance / sizeof(struct perf_event_header) * FAULTS_PER_RECORD;
}
