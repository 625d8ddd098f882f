/* Where thunks.S keeps the vector registers during the slow path. They take more room than a small
 * stack may have to spare. Built for the general registers alone. */
#include "base/system.h"

enum { AREA_BITS = 6, AREA_SIZE = 2688, TRIES = 4 };

typedef struct {
    _Alignas(64) char registers[AREA_SIZE];
    bool is_taken; /* for good, if a signal handler jumps out of the slow path */
} Area;

static Area areas[1 << AREA_BITS];

/* NULL if the stack must do. */
void *patched_borrow_area(void) {
    size_t first =
        (CALLER_STACK_POINTER() >> 16) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - AREA_BITS);
    for (size_t i = first; i < first + TRIES; i++) {
        Area *area = &areas[i % COUNT_OF(areas)];
        if (!__atomic_exchange_n(&area->is_taken, true, __ATOMIC_ACQUIRE))
            return area;
    }
    return NULL;
}

void patched_return_area(Area *area) {
    if ((uintptr_t)area - (uintptr_t)areas < sizeof areas)
        __atomic_store_n(&area->is_taken, false, __ATOMIC_RELEASE);
}
