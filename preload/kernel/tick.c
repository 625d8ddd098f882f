#include "kernel/tick.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/text.h"

enum { SMALLEST_PAGE = 4096, SEARCHED_BYTES = 1024, ATTEMPTS = 3 };

typedef struct {
    uintptr_t start, end;
} Range;

static void note_kernel_pages(char *line, void *data) {
    Range *pages = data;
    const char *cursor = line;
    if (!strstr(line, " [vvar]"))
        return;
    pages->start = (uintptr_t)text_read_number(&cursor, 16);
    cursor++;
    pages->end = (uintptr_t)text_read_number(&cursor, 16);
}

/* The layout is the kernel's own business, so look for the clock by its value: that of the wall
 * clock, which no time namespace shifts. */
static const volatile uint64_t *search(const volatile uint64_t *words, size_t count) {
    if (!system_is_readable((uintptr_t)words))
        return NULL;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        uint64_t now = clock_ns(CLOCK_REALTIME_COARSE);
        for (size_t i = 0; i + 1 < count; i++)
            if (words[i] == now / NS_PER_SECOND && words[i + 1] == now % NS_PER_SECOND)
                return &words[i];
    }
    return NULL;
}

/* A time namespace takes the first page for itself, and moves the clocks to a later one. */
static const volatile uint64_t *find_clock(void) {
    Range pages = {0};
    int fd = system_open("/proc/self/maps", O_RDONLY);
    text_read_lines(fd, note_kernel_pages, &pages);
    system_close(fd);
    const volatile uint64_t *clock = NULL;
    for (uintptr_t page = pages.start; page < pages.end && !clock; page += SMALLEST_PAGE)
        clock = search((const volatile uint64_t *)page, SEARCHED_BYTES / sizeof *clock);
    return clock;
}

static const volatile uint64_t *seconds; /* the nanoseconds follow */
static bool searched;

const volatile uint32_t *tick_word(void) {
    lock_acquire();
    if (!searched && !(seconds && search(seconds, 2)))
        seconds = find_clock();
    searched = true;
    lock_release();
    return seconds ? (const volatile uint32_t *)(seconds + 1) : NULL;
}

void tick_begin_child(void) {
    searched = false;
}

uint64_t tick_period_ns(void) {
    enum { USUAL_NS = 4000000 };
    static uint32_t period_ns;
    if (!period_ns) {
        struct timespec period = {0};
        SYSTEM_CALL(clock_getres, CLOCK_MONOTONIC_COARSE, &period);
        period_ns = period.tv_nsec ? (uint32_t)period.tv_nsec : USUAL_NS;
    }
    return period_ns;
}
