#include "kernel/tick.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/text.h"

enum { SEARCHED_BYTES = 1024, ATTEMPTS = 3 };

static void note_kernel_page(char *line, void *page) {
    const char *cursor = line;
    if (strstr(line, " [vvar]"))
        *(uintptr_t *)page = (uintptr_t)text_read_number(&cursor, 16);
}

/* The page's layout is the kernel's own business, so look for the clock by its value. */
static const volatile uint32_t *search(const volatile uint64_t *page) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        uint64_t now = clock_ns(CLOCK_MONOTONIC_COARSE);
        for (size_t i = 0; i + 1 < SEARCHED_BYTES / sizeof *page; i++)
            if (page[i] == now / NS_PER_SECOND && page[i + 1] == now % NS_PER_SECOND)
                return (const volatile uint32_t *)&page[i + 1];
    }
    return NULL;
}

const volatile uint32_t *tick_word(void) {
    static const volatile uint32_t *word;
    static bool searched;
    lock_acquire();
    if (!searched) {
        uintptr_t page = 0;
        int fd = system_open("/proc/self/maps", O_RDONLY);
        text_read_lines(fd, note_kernel_page, &page);
        system_close(fd);
        word = page && system_is_readable(page) ? search((const volatile uint64_t *)page) : NULL;
        searched = true;
    }
    lock_release();
    return word;
}

uint64_t tick_period_ns(void) {
    struct timespec period = {0};
    SYSTEM_CALL(clock_getres, CLOCK_MONOTONIC_COARSE, &period);
    return (uint64_t)period.tv_nsec;
}
