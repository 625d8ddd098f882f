/* A perf_event ring of one thread's CPU-clock samples and context switches. It raises no signal and
 * holds no descriptor. Only inside a section. */
#ifndef PRELOAD_PERF_RING_H
#define PRELOAD_PERF_RING_H

#include "base/system.h"
#include "ftrace_format.h"

typedef struct perf_event_mmap_page PerfRing;

/* How many bytes of it a sample copies. */
typedef enum { PERF_STACK_NONE = 0, PERF_STACK_TOP = 512, PERF_STACK_DEEP = 4096 } PerfStack;

typedef struct {
    uint64_t period_ns; /* 0 for context switches alone */
    bool in_kernel;     /* also sample there, which takes privileges */
    PerfStack stack;
} PerfRequest;

typedef enum { PERF_SAMPLED, PERF_SWITCHED } PerfKind;

typedef struct {
    PerfKind kind;
    uint64_t ns;   /* CLOCK_MONOTONIC */
    FtState state; /* what a switch leads to */
    uintptr_t pc;  /* in user space */
    uintptr_t sp, fp;
    const PerfRing *ring;
    uint64_t stack_position; /* in the ring */
    uint64_t stack_size;
} PerfRecord;

/* For the calling thread; NULL if the kernel refuses, or there are too many. Clears `in_kernel` if
 * only that is refused. */
PerfRing *perf_ring_open(PerfRequest *request);
void perf_ring_close(PerfRing *ring);

/* Ends its event. It is still to be closed, and reads as empty to a hook that was interrupted. */
bool perf_ring_retire(PerfRing *ring);

typedef enum { PERF_CHANGED, PERF_UNCHANGED, PERF_RETIRED } PerfChange;

/* Puts a new, empty ring in its place. The request must be for the same stack. */
PerfChange perf_ring_change(PerfRing *ring, PerfRequest request);

/* Changes whenever there is something new. */
const volatile uint32_t *perf_ring_word(const PerfRing *ring);

/* Hands over all that is new, and stores the value that the word had. Returns whether the ring was
 * full, so that what came after the last record is missing. */
bool perf_ring_drain(PerfRing *ring, void (*use)(const PerfRecord *record, void *data), void *data,
                     uint32_t *word);

/* What was at `address` on the stack at the time of the sample, or 0 if that was not copied. */
uintptr_t perf_ring_stack_word(const PerfRecord *sample, uintptr_t address);

#endif
