#include "kernel/allowance.h"

#include <sys/resource.h>

#include "base/text.h"

enum {
    MOST_OF_A_KIND = 1024,
    SURELY_HARMLESS = 16, /* mappings, against a limit of tens of thousands */
    SHARE_OF_MAPPINGS = 64,
    SHARE_OF_ADDRESS_SPACE = 64,
    SHARE_OF_TIMERS = 8,
    SHARE_OF_LOCKED_MEMORY = 4,
    UNCHARGED_RING_BYTES = 512 * 1024, /* kernel.perf_event_mlock_kb, unless it was changed */
};

static uint32_t counts[ALLOWANCE_COUNT];

static uint64_t limit_of(int resource) {
    struct rlimit64 limit = {0};
    SYSTEM_CALL(prlimit64, 0, resource, NULL, &limit);
    return limit.rlim_cur;
}

static uint64_t most_mappings(void) {
    enum { USUAL = 65530 };
    static uint32_t most;
    if (!most) {
        char text[24];
        const char *cursor = text;
        bool known = system_read_file("/proc/sys/vm/max_map_count", text, sizeof text) > 0;
        most = known ? (uint32_t)text_read_number(&cursor, 10) : USUAL;
    }
    return most;
}

static bool fits(Allowance kind, uint64_t count, uint64_t bytes) {
    if (count > MOST_OF_A_KIND)
        return false;
    if (kind == ALLOWANCE_FAULT_RINGS)
        return count <= SURELY_HARMLESS;
    if (kind == ALLOWANCE_TIMERS) /* each holds a place in the user's queue of signals */
        return count <= limit_of(RLIMIT_SIGPENDING) / SHARE_OF_TIMERS;
    if (count > SURELY_HARMLESS && count > most_mappings() / SHARE_OF_MAPPINGS)
        return false;
    if (count > 1 && bytes > limit_of(RLIMIT_AS) / SHARE_OF_ADDRESS_SPACE)
        return false;
    return kind != ALLOWANCE_RINGS || bytes <= UNCHARGED_RING_BYTES ||
           bytes - UNCHARGED_RING_BYTES <= limit_of(RLIMIT_MEMLOCK) / SHARE_OF_LOCKED_MEMORY;
}

bool allowance_take(Allowance kind, size_t bytes) {
    uint64_t count = __atomic_add_fetch(&counts[kind], 1, __ATOMIC_RELAXED);
    if (fits(kind, count, count * bytes))
        return true;
    allowance_give_back(kind);
    return false;
}

void allowance_give_back(Allowance kind) {
    __atomic_sub_fetch(&counts[kind], 1, __ATOMIC_RELAXED);
}

void allowance_begin_child(void) {
    counts[ALLOWANCE_RINGS] = counts[ALLOWANCE_FAULT_RINGS] = counts[ALLOWANCE_TIMERS] = 0;
}
