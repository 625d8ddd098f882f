/* The memory that holds one plan's trampolines, near the module's code, and what is kept about
 * them. Only areas_hold() and areas_find_object() may be called without the host's lock. */
#ifndef PRELOAD_PATCH_AREA_H
#define PRELOAD_PATCH_AREA_H

#include "patch/image.h"
#include "patch/machine.h"

typedef struct {
    uint32_t function; /* like an island, an offset from the area's `base` */
    uint8_t skipped;
    uint8_t size : 7;
    bool is_traced : 1; /* or only given its true return address */
    uint8_t original[LONG_JUMP_SIZE], patched[LONG_JUMP_SIZE];
} AreaSite;

typedef struct {
    /* Whole pages, each range in one word so that a reader never sees half of a change. */
    uint64_t own_pages, module_pages;

    uintptr_t base;
    const struct link_map *map;
    size_t size;
    uintptr_t *thunks; /* five, at the start of the mapping */
    uint8_t *trampolines;
    AreaSite *sites; /* one for each trampoline, by rising address */
    uint32_t *islands;
    size_t site_count, island_count;
    void *data;        /* of an area of gates: its last pages, which stay writable */
    bool is_temporary; /* it belongs to one attachment */
} Area;

/* An empty, writable area. NULL if there is no memory within reach. */
Area *area_new(const Image *image, size_t most_sites, size_t most_islands);

/* The same with gates for trampolines, and no sites. */
Area *area_new_for_gates(const Image *image, size_t count, size_t data_size);

void area_add_island(Area *area, uint32_t island);

/* Makes it executable and read-only, and known to the functions below. */
bool area_publish(Area *area, const Image *image);

void area_free(Area *area);

/* Frees the temporary ones, or keeps them for good as code that belongs to no module. */
void areas_retire(bool frees);

void areas_visit(void (*visit)(const Area *area));

bool areas_hold(uintptr_t pc);
bool areas_find_object(uintptr_t pc, struct dl_find_object *object);
const AreaSite *areas_site_of(uintptr_t function, const Area **owner); /* or NULL */
bool areas_find_site(uintptr_t function, PatchSite *site);

#endif
