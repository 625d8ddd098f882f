/* The dynamic section of a loaded module, which need not be relocated, and the loader's lists of
 * modules. Anywhere, while the module cannot be unloaded. */
#ifndef PRELOAD_DYNAMIC_H
#define PRELOAD_DYNAMIC_H

#include <link.h>

#include "base/system.h"

/* An entry, or NULL; its value, or 0; and the table that it points to, or NULL. */
const ElfW(Dyn) * dynamic_entry(const struct link_map *map, long tag);
uintptr_t dynamic_value(const struct link_map *map, long tag);
const void *dynamic_table(const struct link_map *map, long tag);

/* The program's own namespace, and then those of dlmopen(), up to NULL. */
const struct r_debug_extended *dynamic_first_namespace(void);
const struct r_debug_extended *dynamic_next_namespace(const struct r_debug_extended *space);

#define EACH_NAMESPACE(space)                                                                      \
    for (const struct r_debug_extended *(space) = dynamic_first_namespace(); (space);              \
         (space) = dynamic_next_namespace(space))

#endif
