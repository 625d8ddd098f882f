/* With FTRACE_LOCKS, leads the modules' imports of lock functions to entry/lock_functions.h. */
#ifndef PRELOAD_LOCK_BINDINGS_H
#define PRELOAD_LOCK_BINDINGS_H

#include "base/system.h"

/* Of all that is loaded, while nothing can be unloaded. */
void lock_bindings_make(void);

/* Of the module that holds `address`, if it has come since. It is relocated, and has not run. */
void lock_bindings_make_new(void *address);

/* For `--attach`, with the lock held. Other threads may be running. */
void lock_bindings_undo(void);

#endif
