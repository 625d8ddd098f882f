/* Converts the ticks of one trace to nanoseconds, through its earliest and latest FtClockSync. */
#ifndef TRACE_CLOCK_H
#define TRACE_CLOCK_H

#include <glib.h>
#include <stdbool.h>

#include "ftrace_format.h"

/* No time is larger, whatever a file says, so that sums of a few cannot overflow: 36 years. */
#define MAX_NS ((int64_t)1 << 60)

typedef struct {
    bool ticks_are_ns;
    bool started;
    FtClockSync first;
    FtClockSync last;
    double ns_per_tick; /* 1 until two readings are known */
    int64_t first_ns;   /* where `first` lies in a run that several traces make up */
} TraceClock;

TraceClock trace_clock_new(FtClock kind);

/* A reading that no checksum covers is ignored if it contradicts the others. */
void trace_clock_add(TraceClock *clock, FtClockSync sync, bool has_checksum);

bool trace_clock_is_calibrated(const TraceClock *clock);

/* Between 0 and MAX_NS. */
static inline int64_t trace_clock_duration(const TraceClock *clock, double ticks) {
    double ns = ticks * clock->ns_per_tick + 0.5;
    return (int64_t)CLAMP(ns, 0, (double)MAX_NS);
}

/* The other way. */
uint64_t trace_clock_ticks_in(const TraceClock *clock, double ns);

/* Since the start of the run. */
static inline int64_t trace_clock_time(const TraceClock *clock, uint64_t ticks) {
    uint64_t elapsed = ticks > clock->first.ticks ? ticks - clock->first.ticks : 0;
    return clock->first_ns + trace_clock_duration(clock, (double)elapsed);
}

/* The other way. */
uint64_t trace_clock_ticks_at(const TraceClock *clock, int64_t time_ns);

/* CLOCK_MONOTONIC as traces have it: without the shift of a time namespace. */
uint64_t machine_monotonic_ns(void);

uint64_t trace_clock_ticks_at_monotonic(const TraceClock *clock, uint64_t monotonic_ns);

#endif
