#include "names/holdings.h"

#include <string.h>

#include "base/arena.h"
#include "base/system.h"

struct Holding {
    void *address;
    size_t size;
    bool is_mapping;
    Holding *next;
};

static Holding *uncollected;

/* Without memory for the note, it is only never given back. */
static void add(void *address, size_t size, bool is_mapping) {
    Holding *holding = address ? arena_borrow(sizeof *holding) : NULL;
    if (holding) {
        *holding = (Holding){address, size, is_mapping, uncollected};
        __atomic_store_n(&uncollected, holding, __ATOMIC_RELEASE); /* another thread may fork */
    }
}

void *holdings_allocate(size_t size) {
    void *memory = arena_borrow(size);
    add(memory, size, false);
    return memory;
}

char *holdings_copy(const char *bytes, size_t count) {
    char *copy = holdings_allocate(count + 1);
    return copy ? memcpy(copy, bytes, count) : NULL;
}

void holdings_add_mapping(const void *address, size_t size) {
    add((void *)address, size, true);
}

Holding *holdings_collect(void) {
    return __atomic_exchange_n(&uncollected, NULL, __ATOMIC_SEQ_CST);
}

void holdings_release(Holding *holdings) {
    for (Holding *next; holdings; holdings = next) {
        next = holdings->next;
        if (holdings->is_mapping)
            system_unmap(holdings->address, holdings->size);
        else
            arena_give_back(holdings->address, holdings->size);
        arena_give_back(holdings, sizeof *holdings);
    }
}
