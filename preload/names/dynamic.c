#include "names/dynamic.h"

const ElfW(Dyn) * dynamic_entry(const struct link_map *map, long tag) {
    for (const ElfW(Dyn) *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry;
    return NULL;
}

uintptr_t dynamic_value(const struct link_map *map, long tag) {
    const ElfW(Dyn) *entry = dynamic_entry(map, tag);
    return entry ? entry->d_un.d_val : 0;
}

static uintptr_t distance(uintptr_t a, uintptr_t b) {
    return a > b ? a - b : b - a;
}

/* The loader adds the bias to most tables' addresses in place, unless the section is read-only. The
 * bias wraps around if the module lies below the address that it was linked for. */
static bool has_bias(const struct link_map *map, long tag, uintptr_t address) {
    uintptr_t section = (uintptr_t)map->l_ld;
    if (tag == DT_VERDEF || tag == DT_VERNEED)
        return false;
    if (map->l_addr <= section)
        return address >= map->l_addr;
    return distance(address, section) < distance(address + map->l_addr, section);
}

const void *dynamic_table(const struct link_map *map, long tag) {
    uintptr_t address = dynamic_value(map, tag);
    return (const void *)(!address || has_bias(map, tag, address) ? address
                                                                  : address + map->l_addr);
}

/* An executable that refers to _r_debug has a stale copy of it. */
const struct r_debug_extended *dynamic_first_namespace(void) {
    uintptr_t debug = dynamic_value(_r_debug.r_map, DT_DEBUG);
    return (const struct r_debug_extended *)(debug ? debug : (uintptr_t)&_r_debug);
}

const struct r_debug_extended *dynamic_next_namespace(const struct r_debug_extended *space) {
    return space->base.r_version >= 2 ? space->r_next : NULL;
}
