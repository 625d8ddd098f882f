/* The executable and its libraries, each discovered when an address in it is first seen. Only
 * inside a section, with the lock held. */
#ifndef PRELOAD_MODULES_H
#define PRELOAD_MODULES_H

#include <link.h>

#include "base/patterns.h"
#include "names/module_file.h"

typedef struct {
    struct Module *module; /* NULL in generated code */
    uint32_t module_id;
    uintptr_t offset;
} Location;

/* Counts up around every dlclose(): an address may then mean another module. */
extern volatile uint32_t modules_unloads;

/* How many are under way. Nothing that is learnt of an address meanwhile may be kept. */
extern volatile int modules_unloading;

/* Counts the unloaded ones whose ids will never be given again. */
extern uint32_t modules_forgotten;

/* A new process has described no module yet. */
void modules_begin(void);

/* Describes the module in the trace, if that is still to do. */
Location modules_locate(uintptr_t address);

/* The same for the function that a hook at `site` names. A PLT slot can stand for a library's
 * function, or for one that is built for several processors: this gives the function itself. */
Location modules_locate_function(uintptr_t function, uintptr_t site);

/* For a module that the loader may not have finished with. It is not described, so has no id. */
Location modules_locate_in(const struct link_map *map, uintptr_t address);

/* Of a location's module, or NULL. */
const ModuleFile *modules_file(Location location);

/* Copies the symbols of the function at `location` into the trace, once. */
void modules_record_names(Location location);

/* Whether the patterns match that function's module or any of its symbols. Without one, its name
 * is "". */
bool modules_match(Location location, const Patterns *patterns);

#endif
