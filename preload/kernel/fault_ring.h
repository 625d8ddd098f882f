/* A perf ring whose word moves on at every few page faults of a thread. Nothing reads its records.
 * Only inside a section. */
#ifndef PRELOAD_FAULT_RING_H
#define PRELOAD_FAULT_RING_H

#include "kernel/perf_ring.h"

/* For the calling thread; NULL if the kernel refuses, or there are too many. */
PerfRing *fault_ring_open(void);
void fault_ring_close(PerfRing *ring);

/* How many faults it takes to move perf_ring_word() so far. */
uint64_t fault_ring_faults_in(uint32_t distance);

#endif
