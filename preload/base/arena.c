#include "base/arena.h"

#include <string.h>

#include "base/lock.h"
#include "base/memory.h"

enum {
    CACHE_LINE = 64,
    FIRST_STEP = 256 << 10,
    LARGEST_STEP = 64 << 20,
    LARGEST_REUSED_ORDER = 16, /* a larger loan is a mapping of its own */
};

/* Another thread may fork at any moment, so each change below is one store. */

typedef struct {
    _Alignas(CACHE_LINE) size_t size;
    size_t used;
} Region;

typedef struct Spare {
    struct Spare *next;
} Spare;

static Region *region;
static size_t mapped_bytes;
static Spare *spares[LARGEST_REUSED_ORDER + 1];

/* Steps grow with what is in use, so that mappings stay few. */
static size_t next_step(void) {
    size_t step = round_up(mapped_bytes / 4 + 1, FIRST_STEP);
    step = step < LARGEST_STEP ? step : LARGEST_STEP;
    return step == FIRST_STEP || memory_can_spare(step) ? step : FIRST_STEP;
}

static void *map(size_t size) {
    void *memory = memory_map_zeros(size);
    mapped_bytes += memory ? size : 0;
    return memory;
}

static void *carve(size_t size) {
    if (!region || size > region->size - region->used) {
        size_t step = next_step();
        if (size > step / 4)
            return map(size);
        Region *next = map(step);
        if (!next)
            return NULL;
        *next = (Region){step, sizeof *next};
        __atomic_store_n(&region, next, __ATOMIC_RELEASE);
    }
    return (char *)region + __atomic_fetch_add(&region->used, size, __ATOMIC_ACQUIRE);
}

void *arena_allocate(size_t size) {
    lock_acquire();
    void *memory = carve(round_up(size, CACHE_LINE)); /* so that threads never share a line */
    lock_release();
    return memory;
}

char *arena_copy(const char *bytes, size_t count) {
    char *copy = arena_allocate(count + 1);
    return copy ? memcpy(copy, bytes, count) : NULL;
}

static unsigned order_of(size_t size) {
    return 64 - (unsigned)__builtin_clzll((size > CACHE_LINE ? size : CACHE_LINE) - 1);
}

void *arena_borrow(size_t size) {
    unsigned order = order_of(size);
    if (order > LARGEST_REUSED_ORDER)
        return memory_map_zeros(size);
    lock_acquire();
    Spare *spare = spares[order];
    if (spare)
        __atomic_store_n(&spares[order], spare->next, __ATOMIC_SEQ_CST);
    void *memory = spare ? memset(spare, 0, size) : carve((size_t)1 << order);
    lock_release();
    return memory;
}

void arena_give_back(void *memory, size_t size) {
    unsigned order = order_of(size);
    if (memory && order > LARGEST_REUSED_ORDER) {
        memory_unmap(memory, size);
    } else if (memory) {
        lock_acquire();
        ((Spare *)memory)->next = spares[order];
        __atomic_store_n(&spares[order], memory, __ATOMIC_RELEASE);
        lock_release();
    }
}
