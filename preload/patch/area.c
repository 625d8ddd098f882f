#include "patch/area.h"

#include "patch/list.h"

#include <string.h>
#include <sys/mman.h>

enum { MOST_AREAS = 8192, PAGE_COUNT_BITS = 24 };

static Area areas[MOST_AREAS];
static size_t area_count; /* the highest that was ever in use */

static uint64_t pages_of(uintptr_t begin, uintptr_t end) {
    uint64_t first = begin / PAGE_BYTES;
    return first << PAGE_COUNT_BITS | (round_up(end, PAGE_BYTES) / PAGE_BYTES - first);
}

/* The load pairs with the stores of area_publish(). */
ALWAYS_INLINE bool pages_hold(const uint64_t *word, uintptr_t address) {
    uint64_t pages = __atomic_load_n(word, __ATOMIC_ACQUIRE);
    return address / PAGE_BYTES - (pages >> PAGE_COUNT_BITS) < pages % (1 << PAGE_COUNT_BITS);
}

/* Moved instructions refer to the module's data as well as to its code. */
static bool is_in_reach(const Image *image, uintptr_t start, size_t size) {
    uintptr_t low = start < image->begin ? start : image->begin;
    uintptr_t high = start + size > image->file_end ? start + size : image->file_end;
    return high - low < JUMP_REACH;
}

static void *map_at(const Image *image, uintptr_t hint, size_t size) {
    long start = SYSTEM_CALL(mmap, hint, size, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start < 0)
        return NULL;
    if (is_in_reach(image, (uintptr_t)start, size))
        return (void *)start;
    system_unmap((void *)start, size);
    return NULL;
}

/* The brk heap grows upwards from the executable. So look below the module first, and above it only
 * from the farthest place downwards. The lowest addresses stay free, for null pointers to fault. */
static void *map_near(const Image *image, size_t size) {
    enum { LOWEST = 1 << 20, FAR_STEP = 16 << 20 };
    void *start = image->is_executable ? NULL : map_at(image, 0, size);
    uintptr_t begin = image->begin & -(uintptr_t)PAGE_BYTES;
    for (size_t below = size; !start && below < JUMP_REACH && below + LOWEST <= begin;
         below += below < FAR_STEP ? below : FAR_STEP)
        start = map_at(image, begin - below, size);
    for (uintptr_t hint = begin + JUMP_REACH - size - PAGE_BYTES;
         !start && hint > image->end && hint > FAR_STEP; hint -= FAR_STEP)
        start = map_at(image, hint, size);
    return start;
}

static Area *allocate(const Image *image, size_t size) {
    Area *area = areas;
    while (area < areas + MOST_AREAS && area->size)
        area++;
    uint8_t *start = area < areas + MOST_AREAS ? map_near(image, size) : NULL;
    if (!start)
        return NULL;
    area->base = image->begin;
    area->map = image->map;
    area->size = size;
    area->thunks = (uintptr_t *)start;
    area->trampolines = start + TRAMPOLINE_SIZE;
    area->site_count = area->island_count = 0;
    area->data = NULL;
    if (area == areas + area_count)
        __atomic_store_n(&area_count, area_count + 1, __ATOMIC_RELEASE);
    return area;
}

Area *area_new(const Image *image, size_t most_sites, size_t most_islands) {
    size_t code_size = (1 + most_sites) * TRAMPOLINE_SIZE;
    size_t size = code_size + most_sites * sizeof(AreaSite) + most_islands * sizeof(uint32_t);
    Area *area = allocate(image, round_up(size, PAGE_BYTES));
    if (area) {
        area->sites = (AreaSite *)((uint8_t *)area->thunks + code_size);
        area->islands = (uint32_t *)(area->sites + most_sites);
    }
    return area;
}

Area *area_new_for_gates(const Image *image, size_t count, size_t data_size) {
    size_t code_size = round_up((1 + count) * TRAMPOLINE_SIZE, PAGE_BYTES);
    Area *area = allocate(image, code_size + round_up(data_size, PAGE_BYTES));
    if (area)
        area->data = (uint8_t *)area->thunks + code_size;
    return area;
}

/* Islands come almost in order. */
void area_add_island(Area *area, uint32_t island) {
    size_t place = area->island_count++;
    for (; place && area->islands[place - 1] > island; place--)
        area->islands[place] = area->islands[place - 1];
    area->islands[place] = island;
}

bool area_publish(Area *area, const Image *image) {
    uintptr_t start = (uintptr_t)area->thunks;
    uintptr_t end = area->data ? (uintptr_t)area->data : start + area->size;
    if (SYSTEM_CALL(mprotect, start, end - start, PROT_READ | PROT_EXEC) != 0)
        return false;
    __atomic_store_n(&area->own_pages, pages_of(start, end), __ATOMIC_RELEASE);
    __atomic_store_n(&area->module_pages, pages_of(image->code_begin, image->code_end),
                     __ATOMIC_RELEASE);
    return true;
}

void area_free(Area *area) {
    __atomic_store_n(&area->own_pages, 0, __ATOMIC_RELEASE);
    __atomic_store_n(&area->module_pages, 0, __ATOMIC_RELEASE);
    system_unmap(area->thunks, area->size);
    area->size = 0;
    area->is_temporary = false;
}

void areas_retire(bool frees) {
    for (Area *area = areas; area < areas + area_count; area++) {
        if (area->is_temporary && frees)
            area_free(area);
        else if (area->is_temporary)
            __atomic_store_n(&area->module_pages, 0, __ATOMIC_RELEASE);
        area->is_temporary = false;
    }
}

void areas_visit(void (*visit)(const Area *area)) {
    for (const Area *area = areas; area < areas + area_count; area++)
        if (area->size)
            visit(area);
}

/* Searches items that each start with an offset, and are in its order. */
ALWAYS_INLINE const void *search(const void *items, size_t count, size_t item_size,
                                 uintptr_t offset) {
    for (size_t low = 0, high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const uint32_t *item = (const uint32_t *)((const char *)items + middle * item_size);
        if (*item == offset)
            return item;
        if (*item < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

ALWAYS_INLINE const Area *area_running(uintptr_t pc) {
    const Area *end = areas + __atomic_load_n(&area_count, __ATOMIC_ACQUIRE);
    for (const Area *area = areas; area < end; area++)
        if (pages_hold(&area->own_pages, pc) ||
            (pages_hold(&area->module_pages, pc) &&
             search(area->islands, area->island_count, sizeof(uint32_t), pc - area->base)))
            return area;
    return NULL;
}

bool areas_hold(uintptr_t pc) {
    return area_running(pc);
}

bool areas_find_object(uintptr_t pc, struct dl_find_object *object) {
    const Area *area = area_running(pc);
    if (!area)
        return false;
    object->dlfo_flags = 0;
    object->dlfo_map_start = (void *)(pc & -(uintptr_t)PAGE_BYTES);
    object->dlfo_map_end = (char *)object->dlfo_map_start + PAGE_BYTES;
    object->dlfo_link_map = (struct link_map *)area->map;
    object->dlfo_eh_frame = (void *)(area->data ? machine_gate_unwind : machine_trampoline_unwind);
    return true;
}

const AreaSite *areas_site_of(uintptr_t function, const Area **owner) {
    for (const Area *area = areas; area < areas + area_count; area++) {
        const AreaSite *site =
            pages_hold(&area->module_pages, function)
                ? search(area->sites, area->site_count, sizeof *site, function - area->base)
                : NULL;
        *owner = area;
        if (site)
            return site;
    }
    return NULL;
}

bool areas_find_site(uintptr_t function, PatchSite *site) {
    const Area *area;
    const AreaSite *found = areas_site_of(function, &area);
    if (!found)
        return false;
    *site = (PatchSite){.address = function + found->skipped, .size = found->size};
    memcpy(site->original, found->original, sizeof site->original);
    memcpy(site->patched, found->patched, sizeof site->patched);
    return true;
}
