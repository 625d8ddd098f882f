/* The executable and its libraries, each discovered when an address in it is first seen. Only
 * inside a section, with the lock held. */
#ifndef PRELOAD_MODULES_H
#define PRELOAD_MODULES_H

#include <link.h>

#include "base/system.h"

typedef struct {
    struct Module *module; /* NULL in generated code */
    uint32_t module_id;
    uintptr_t offset;
} Location;

/* Counts up around every dlclose(): an address may then mean another module. */
extern volatile uint32_t modules_unloads;

/* How many are under way. Nothing that is learnt of an address meanwhile may be kept. */
extern volatile int modules_unloading;

/* A new process has described no module yet. */
void modules_begin(void);

/* Describes the module in the trace, if that is still to do. */
Location modules_locate(uintptr_t address);

/* The same for the function that a hook at `site` names. A non-PIE program's PLT slot can stand for
 * a library's function: this gives the function itself. */
Location modules_locate_function(uintptr_t function, uintptr_t site);

/* For a module that the loader may not have finished with. It is not described, so has no id. */
Location modules_locate_in(const struct link_map *map, uintptr_t address);

/* Like modules_name(), but records nothing. */
const char *modules_peek_name(Location location);

/* The name of the symbol at `location`, or "". Copies it into the trace, once. */
const char *modules_name(Location location);

#endif
