/* A library with a scope of its own (RTLD_DEEPBIND, dlmopen(), -Bsymbolic) finds other hooks than
 * ours: glibc's empty ones, or its own. This binds it to ours where it can, and otherwise names it
 * in the trace. */
#ifndef PRELOAD_BINDINGS_H
#define PRELOAD_BINDINGS_H

#include "base/system.h"

/* From the _init of the module that holds `address`: it is relocated, and has not run yet.
 * `is_late` once the libraries that the program was started with have had their turn. */
void bindings_check_new(void *address, bool is_late);

/* Before a dlclose() of `handle`; or with NULL, at exit(). Looks at the modules whose _init did not
 * lead here, and at what lazy binding has come to. */
void bindings_check_old(void *handle);

#endif
