/* The instructions of the module at hand that are led to gates. Each ends in a distance of four
 * bytes. In a running process they are changed only later, so whatever copies the module's code
 * asks here how it will be. Needs the host's lock. */
#ifndef PRELOAD_PATCH_REDIRECTS_H
#define PRELOAD_PATCH_REDIRECTS_H

#include "patch/list.h"

enum { REDIRECT_SIZE = 4 };

typedef struct {
    uintptr_t end, target;
} Redirect;

extern List redirects; /* by rising address */

/* Where the instruction that ends at `end` will lead, which so far leads to `target`. */
uintptr_t redirects_target(uintptr_t end, uintptr_t target);

/* Copies code as it will be. */
void redirects_read(uint8_t *bytes, uintptr_t address, size_t size);

#endif
