/* Takes a function's patch off while other threads may be running it. That is the safe direction:
 * no thread can be inside a jump, and the trampoline stays for those that have taken it. */
#ifndef PRELOAD_PATCH_RESTORE_H
#define PRELOAD_PATCH_RESTORE_H

#include "patch/area.h"

/* False if it is not patched, or the system now forbids the change. Needs the host's lock. */
bool restore_function(uintptr_t function);

/* The same for all of its traced functions. */
void restore_area(const Area *area);

/* Must follow a series of those, before the lock is released: the code is writable until then. */
void restore_finish(void);

#endif
