/* The trace's clock: the cycle counter where the kernel trusts it, CLOCK_MONOTONIC otherwise. */
#ifndef PRELOAD_CLOCK_H
#define PRELOAD_CLOCK_H

#include <time.h>

#include "base/system.h"
#include "ftrace_format.h"

extern FtClock clock_in_use;

/* Finds the C library's fast clock_gettime(). Until then, clocks are read by system calls. */
void clock_prepare(void);

/* Uses this function in its place; with NULL, system calls. */
void clock_read_with(void *function);

/* The best clock of this machine. */
FtClock clock_choose(void);

/* Every process of a run adopts the clock, and the first reading, of the trace's header. */
void clock_adopt(FtClock clock, FtClockSync start);

uint64_t clock_origin_ns(void); /* of that reading */

/* Finds by how much a time namespace shifts this process's CLOCK_MONOTONIC. A fork may enter
 * another. Only inside a section. */
void clock_follow_namespace(void);

/* CLOCK_MONOTONIC is the machine's own, which perf and all processes of a run have in common. */
uint64_t clock_ns(clockid_t id);

/* In halves, as x86 delivers it and as the log wants it. */
typedef struct {
    uint32_t high, low;
} Reading;

ALWAYS_INLINE Reading reading_of(uint64_t ticks) {
    return (Reading){(uint32_t)(ticks >> 32), (uint32_t)ticks};
}

ALWAYS_INLINE uint64_t reading_ticks(Reading reading) {
    return (uint64_t)reading.high << 32 | reading.low;
}

ALWAYS_INLINE Reading clock_cycles(void) {
#if defined(__x86_64__) || defined(__i386__)
    Reading now;
    __asm__ volatile("rdtsc" : "=a"(now.low), "=d"(now.high));
    return now;
#else
    uint64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return reading_of(count);
#endif
}

ALWAYS_INLINE uint64_t clock_ticks(void) {
    return clock_in_use == FT_CLOCK_CYCLES ? reading_ticks(clock_cycles())
                                           : clock_ns(CLOCK_MONOTONIC);
}

FtClockSync clock_sync(void);

/* Ticks in a nanosecond, as a fixed-point number. */
typedef struct {
    uint64_t scaled;
} ClockRate;

/* Between the start of the run and `now`. */
ClockRate clock_rate(FtClockSync now);

uint64_t clock_ticks_in(ClockRate rate, uint64_t ns);

/* How many low bits of a reading can go while a step still stands for at most 4 ns. */
unsigned clock_spare_bits(FtClockSync now);

#endif
