#include "base/memory.h"

#include <sys/mman.h>
#include <sys/resource.h>

enum {
    LEAST_SHARE = 4 << 20,
    PARTS_OF_LIMIT = 32,
    MOST_MAPPINGS = 4096, /* of the 65,530 that a process has by default */
};

static size_t taken_bytes, taken_mappings;

/* The program may change its limits at any time. */
static uint64_t share(void) {
    uint64_t most = SIZE_MAX / 8; /* for a 32-bit program, its addresses are the limit */
    const int resources[] = {RLIMIT_AS, RLIMIT_DATA};
    for (size_t i = 0; i < COUNT_OF(resources); i++) {
        struct rlimit64 limit = {.rlim_cur = RLIM64_INFINITY};
        SYSTEM_CALL(prlimit64, 0, resources[i], NULL, &limit);
        most = limit.rlim_cur / PARTS_OF_LIMIT < most ? limit.rlim_cur / PARTS_OF_LIMIT : most;
    }
    return most;
}

static bool fits(size_t size, unsigned parts) {
    uint64_t wanted = ((uint64_t)__atomic_load_n(&taken_bytes, __ATOMIC_RELAXED) + size) * parts;
    return __atomic_load_n(&taken_mappings, __ATOMIC_RELAXED) * parts < MOST_MAPPINGS &&
           (wanted <= LEAST_SHARE || wanted <= share());
}

static void *counted(void *address, size_t size) {
    if (address) {
        __atomic_add_fetch(&taken_bytes, size, __ATOMIC_RELAXED);
        __atomic_add_fetch(&taken_mappings, 1, __ATOMIC_RELAXED);
    }
    return address;
}

void *memory_map_zeros(size_t size) {
    return fits(size, 1) ? counted(system_allocate(size), size) : NULL;
}

void *memory_map_shared(int fd, uint64_t offset, size_t size) {
    if (!fits(size, 1))
        return NULL;
    return counted(system_map(fd, offset, size, PROT_READ | PROT_WRITE, MAP_SHARED), size);
}

void *memory_map_shared_with_tail(int fd, uint64_t offset, size_t size, size_t tail) {
    void *room = memory_map_zeros(size + tail);
    if (!room || system_map_over(room, fd, offset, size))
        return room;
    memory_unmap(room, size + tail);
    return NULL;
}

void memory_unmap(void *address, size_t size) {
    system_unmap(address, size);
    __atomic_sub_fetch(&taken_bytes, size, __ATOMIC_RELAXED);
    __atomic_sub_fetch(&taken_mappings, 1, __ATOMIC_RELAXED);
}

bool memory_can_spare(size_t size) {
    return fits(size, 2);
}
