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

/* The same for an import of that version: with NULL the default, and with "" the oldest. */
uintptr_t dynamic_definition_for(const struct link_map *map, const char *name, const char *version);

/* A word in which a module keeps the address of another's symbol. */
typedef struct {
    const char *name;
    const char *version; /* or NULL */
    uintptr_t *slot;
    bool is_for_calls; /* only, and so perhaps not bound yet */
} DynamicImport;

void dynamic_visit_imports(const struct link_map *map,
                           void (*visit)(const struct link_map *map, const DynamicImport *import));

/* Whether it needs `name` from another module. */
bool dynamic_imports(const struct link_map *map, const char *name);

/* Stores the GOT slots for `name` in `slots`, and returns how many there are. */
enum { DYNAMIC_MOST_SLOTS = 2 }; /* one for calls, and one for its address */
size_t dynamic_find_slots(const struct link_map *map, const char *name,
                          uintptr_t *slots[DYNAMIC_MOST_SLOTS]);

/* Also if the loader has made the slot read-only. False if that cannot be undone. */
bool dynamic_write_slot(uintptr_t *slot, uintptr_t value);

#endif
