#include "stack/parked.h"

typedef struct {
    Parked parked;
    uint64_t low, high; /* the stack pointers of its innermost and outermost frames */
} Entry;

/* Sorted by `low`, and never overlapping. */
static Entry *entries;
static size_t capacity;
volatile size_t parked_count;

/* Unused arrays of 2^n frames, linked through their first frame's `value`. */
static Frame *spare_arrays[32];

static unsigned size_order(uint32_t count) {
    return 32 - (unsigned)__builtin_clz(count);
}

static Frame *allocate_frames(uint32_t count) {
    unsigned order = size_order(count);
    Frame *frames = spare_arrays[order];
    if (!frames)
        return arena_allocate(sizeof *frames << order);
    spare_arrays[order] = (Frame *)(uintptr_t)frames->value;
    return frames;
}

static size_t first_above(uint64_t sp) {
    size_t low = 0, high = parked_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (entries[middle].low <= sp)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Parked parked_take(Parked *parked) {
    Entry *entry = (Entry *)parked;
    Parked taken = *parked;
    parked_count--;
    memmove(entry, entry + 1, (size_t)(entries + parked_count - entry) * sizeof *entry);
    return taken;
}

void parked_free(Parked parked) {
    unsigned order = size_order(parked.count);
    parked.frames->value = (uintptr_t)spare_arrays[order];
    spare_arrays[order] = parked.frames;
}

static bool make_room(void) {
    if (parked_count < capacity)
        return true;
    size_t larger = capacity ? 2 * capacity : 16;
    Entry *moved = arena_allocate(larger * sizeof *moved);
    if (!moved)
        return false;
    if (capacity)
        memcpy(moved, entries, capacity * sizeof *moved);
    entries = moved;
    capacity = larger;
    return true;
}

void parked_add(const Frame *frames, uint32_t count) {
    Entry entry = {{allocate_frames(count), count}, frames[count - 1].sp, frames[0].sp};
    if (!entry.parked.frames || !make_room())
        return;
    memcpy(entry.parked.frames, frames, count * sizeof *frames);
    entry.high = entry.high > entry.low ? entry.high : entry.low;
    size_t at = first_above(entry.high);
    while (at > 0 && entries[at - 1].high >= entry.low)
        parked_free(parked_take(&entries[--at].parked));
    memmove(entries + at + 1, entries + at, (parked_count - at) * sizeof entry);
    entries[at] = entry;
    parked_count++;
}

void parked_around(uintptr_t sp, Parked *nearest[2]) {
    size_t above = first_above(sp);
    nearest[0] = above > 0 ? &entries[above - 1].parked : NULL;
    nearest[1] = above < parked_count ? &entries[above].parked : NULL;
}
