#include "base/clock.h"

#include <dlfcn.h>

#include "base/text.h"

FtClock clock_in_use = FT_CLOCK_MONOTONIC;
static FtClockSync origin;
static uint64_t namespace_offset_ns; /* modulo 2^64 */
static int (*read_clock)(clockid_t id, struct timespec *now);

/* libc's own: a test may have made the program's stand still, and a sanitizer watches its. */
void clock_prepare(void) {
#ifdef FTRACE_ARCHIVE
    read_clock = clock_gettime;
#else
    read_clock = (typeof(read_clock))dlvsym(RTLD_NEXT, "clock_gettime", "GLIBC_2.17");
#endif
}

void clock_read_with(void *function) {
    read_clock = (typeof(read_clock))function;
}

FtClock clock_choose(void) {
    /* The kernel takes a counter off this list once it finds it unstable. */
    char sources[128];
    system_read_file("/sys/devices/system/clocksource/clocksource0/available_clocksource", sources,
                     sizeof sources);
#if defined(__x86_64__) || defined(__i386__)
    bool trusted = strstr(sources, "tsc ");
#else
    bool trusted = strstr(sources, "arch_sys_counter ");
#endif
    return trusted ? FT_CLOCK_CYCLES : FT_CLOCK_MONOTONIC;
}

void clock_adopt(FtClock clock, FtClockSync start) {
    clock_in_use = clock;
    origin = start;
}

uint64_t clock_origin_ns(void) {
    return origin.ns;
}

/* The file is about the namespace of the process's children, which unshare() may have changed. */
static bool children_share_namespace(void) {
    char own[32], childrens[32];
    system_read_link("/proc/self/ns/time", own, sizeof own);
    system_read_link("/proc/self/ns/time_for_children", childrens, sizeof childrens);
    return strcmp(own, childrens) == 0;
}

void clock_follow_namespace(void) {
    char text[96]; /* "monotonic SECONDS NANOSECONDS", and the same for another clock */
    if (system_read_file("/proc/self/timens_offsets", text, sizeof text) <= 0)
        return;
    const char *cursor = text + strcspn(text, " ");
    cursor += strspn(cursor, " ");
    bool is_negative = *cursor == '-';
    cursor += is_negative;
    uint64_t whole_ns = text_read_number(&cursor, 10) * NS_PER_SECOND;
    cursor += strspn(cursor, " ");
    uint64_t offset_ns = (is_negative ? -whole_ns : whole_ns) + text_read_number(&cursor, 10);
    if (offset_ns != namespace_offset_ns && children_share_namespace())
        namespace_offset_ns = offset_ns;
}

#ifdef __x86_64__
/* The fast path of a patched call comes here with the vector registers unsaved. */
__attribute__((target("no-sse")))
#endif
uint64_t
clock_ns(clockid_t id) {
    struct timespec now = {0};
    if (read_clock)
        read_clock(id, &now);
    else
        SYSTEM_CALL(clock_gettime, id, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec -
           (id == CLOCK_MONOTONIC ? namespace_offset_ns : 0);
}

FtClockSync clock_sync(void) {
    if (clock_in_use == FT_CLOCK_MONOTONIC) {
        uint64_t now = clock_ns(CLOCK_MONOTONIC);
        return (FtClockSync){now, now};
    }
    /* An interrupt or a page fault between the two clocks would skew every time in the trace. */
    enum { ATTEMPTS = 4, UNDISTURBED_TICKS = 500 };
    FtClockSync best = {0};
    uint64_t best_width = UINT64_MAX;
    for (int attempt = 0; attempt < ATTEMPTS && best_width > UNDISTURBED_TICKS; attempt++) {
        uint64_t before = clock_ticks();
        uint64_t ns = clock_ns(CLOCK_MONOTONIC);
        uint64_t width = clock_ticks() - before;
        if (width < best_width) {
            best = (FtClockSync){before + width / 2, ns};
            best_width = width;
        }
    }
    return best;
}

enum { RATE_BITS = 24 };

ClockRate clock_rate(FtClockSync now) {
    uint64_t ticks = now.ticks - origin.ticks, ns = now.ns > origin.ns ? now.ns - origin.ns : 0;
    for (; ticks >> (64 - RATE_BITS); ticks /= 2)
        ns /= 2;
    return (ClockRate){ns ? (ticks << RATE_BITS) / ns : 1 << RATE_BITS};
}

uint64_t clock_ticks_in(ClockRate rate, uint64_t ns) {
    return (ns >> RATE_BITS) * rate.scaled + (ns % (1 << RATE_BITS) * rate.scaled >> RATE_BITS);
}

unsigned clock_spare_bits(FtClockSync now) {
    enum { STEP_NS = 4, MOST_BITS = 4 };
    uint64_t ticks_per_step = clock_ticks_in(clock_rate(now), STEP_NS);
    unsigned bits = 0;
    while (bits < MOST_BITS && (2u << bits) <= ticks_per_step)
        bits++;
    return bits;
}
