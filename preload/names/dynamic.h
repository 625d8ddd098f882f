/* The dynamic section of a loaded module: what it exports, and where it keeps the addresses of what
 * it imports. Anywhere, while the module cannot be unloaded. */
#ifndef PRELOAD_DYNAMIC_H
#define PRELOAD_DYNAMIC_H

#include <link.h>

#include "base/system.h"

/* 0 if there is no such entry. */
uintptr_t dynamic_value(const struct link_map *map, long tag);

/* Where the module defines `name`, or 0. */
uintptr_t dynamic_definition(const struct link_map *map, const char *name);

/* Whether it needs `name` from another module. */
bool dynamic_imports(const struct link_map *map, const char *name);

/* Stores the GOT slots for `name` in `slots`, and returns how many there are. */
enum { DYNAMIC_MOST_SLOTS = 2 }; /* one for calls, and one for its address */
size_t dynamic_find_slots(const struct link_map *map, const char *name,
                          uintptr_t *slots[DYNAMIC_MOST_SLOTS]);

/* Also if the loader has made the slot read-only. False if that cannot be undone. */
bool dynamic_write_slot(uintptr_t *slot, uintptr_t value);

#endif
