#include "trace/clock.h"

#include <math.h>
#include <string.h>

/* Readings that are further apart than this give a rate that later ones must agree with. */
enum { TRUSTED_SPAN_NS = 10 * 1000 * 1000 };
static const double RATE_TOLERANCE = 0.05;

/* From 100 GHz down to 1 MHz. */
static const double SHORTEST_TICK_NS = 0.01, LONGEST_TICK_NS = 1000;

TraceClock trace_clock_new(FtClock kind) {
    return (TraceClock){.ticks_are_ns = kind == FT_CLOCK_MONOTONIC, .ns_per_tick = 1};
}

void trace_clock_add(TraceClock *clock, FtClockSync sync, bool has_checksum) {
    if (!sync.ticks && !sync.ns)
        return;
    if (!clock->started)
        clock->first = clock->last = sync;
    clock->started = true;
    FtClockSync first = has_checksum && sync.ticks < clock->first.ticks ? sync : clock->first;
    FtClockSync last = sync.ticks > clock->last.ticks ? sync : clock->last;
    if (last.ticks == first.ticks || last.ns <= first.ns)
        return;

    double rate = (double)(last.ns - first.ns) / (double)(last.ticks - first.ticks);
    bool contradicts = clock->last.ns - clock->first.ns > TRUSTED_SPAN_NS &&
                       fabs(rate / clock->ns_per_tick - 1) > RATE_TOLERANCE;
    if (rate < SHORTEST_TICK_NS || rate > LONGEST_TICK_NS || (contradicts && !has_checksum))
        return;
    clock->first = first;
    clock->last = last;
    clock->ns_per_tick = clock->ticks_are_ns ? 1 : rate;
}

bool trace_clock_is_calibrated(const TraceClock *clock) {
    return clock->ticks_are_ns || clock->last.ticks != clock->first.ticks;
}

uint64_t trace_clock_ticks_in(const TraceClock *clock, double ns) {
    double ticks = ns / clock->ns_per_tick + 0.5;
    return (uint64_t)CLAMP(ticks, 0, (double)MAX_NS);
}

uint64_t trace_clock_ticks_at(const TraceClock *clock, int64_t time_ns) {
    if (time_ns <= clock->first_ns)
        return 0;
    return clock->first.ticks + trace_clock_ticks_in(clock, (double)(time_ns - clock->first_ns));
}

uint64_t machine_monotonic_ns(void) {
    g_autofree char *offsets = NULL; /* "monotonic SECONDS NANOSECONDS" comes first */
    uint64_t offset_ns = 0;
    if (g_file_get_contents("/proc/self/timens_offsets", &offsets, NULL, NULL)) {
        char *cursor = offsets + strcspn(offsets, " ");
        offset_ns = (uint64_t)g_ascii_strtoll(cursor, &cursor, 10) * 1000000000;
        offset_ns += g_ascii_strtoull(cursor, NULL, 10);
    }
    return (uint64_t)g_get_monotonic_time() * 1000 - offset_ns;
}

/* A busy program may have read the clock again since. */
uint64_t trace_clock_ticks_at_monotonic(const TraceClock *clock, uint64_t monotonic_ns) {
    FtClockSync last = clock->last;
    return monotonic_ns > last.ns
               ? last.ticks + trace_clock_ticks_in(clock, (double)(monotonic_ns - last.ns))
               : last.ticks -
                     MIN(last.ticks, trace_clock_ticks_in(clock, (double)(last.ns - monotonic_ns)));
}
