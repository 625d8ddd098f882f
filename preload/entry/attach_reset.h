/* Returns the shim to its first state, so that each attachment is a new run and none leaves memory
 * behind. Only inside a section, with the lock held. */
#ifndef PRELOAD_ATTACH_RESET_H
#define PRELOAD_ATTACH_RESET_H

#include <stdbool.h>

/* Copies the shim's variables, which must not point to memory of its own yet, and from now on notes
 * what it maps. */
bool reset_prepare(void);

/* No other thread may be in the shim, unless on its way through with recording off. */
void reset_now(void);

#endif
