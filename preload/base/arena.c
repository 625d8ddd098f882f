#include "base/arena.h"

#include <string.h>

#include "base/fork_wiped.h"
#include "base/lock.h"

enum { ARENA_STEP = 256 * 1024, CACHE_LINE = 64 };

void *arena_allocate(size_t size) {
    size = round_up(size, CACHE_LINE); /* so that threads never share a line */
    if (size > ARENA_STEP / 4)
        return system_allocate(size);
    lock_acquire();
    if (size > fork_wiped.arena_left) {
        fork_wiped.arena = system_allocate(ARENA_STEP);
        fork_wiped.arena_left = fork_wiped.arena ? ARENA_STEP : 0;
    }
    char *memory = fork_wiped.arena;
    if (memory) {
        fork_wiped.arena += size;
        fork_wiped.arena_left -= size;
    }
    lock_release();
    return memory;
}

char *arena_copy(const char *bytes, size_t count) {
    char *copy = arena_allocate(count + 1);
    return copy ? memcpy(copy, bytes, count) : NULL;
}
