/* With FTRACE_LOCKS, leads the modules' imports of lock functions to entry/lock_functions.h. */
#ifndef PRELOAD_LOCK_BINDINGS_H
#define PRELOAD_LOCK_BINDINGS_H

#include <link.h>

#include "base/system.h"

/* Of all that is loaded, while nothing can be unloaded. */
void lock_bindings_make(void);

/* Of the module that holds `address`, if it has come since. It is relocated, and has not run. */
void lock_bindings_make_new(void *address);

/* For `--attach`, with the lock held. Other threads may be running. */
void lock_bindings_undo(void);

/* These name in the trace a module whose _init does not lead to the above. Under `--attach` that is
 * every new one: the first is for when it has been mapped, with the lock held. The second is for
 * before a dlclose() of `handle`; or with NULL, for exit(). */
void lock_bindings_check_loading(const struct link_map *map);
void lock_bindings_check_old(void *handle);

#endif
