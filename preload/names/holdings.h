/* The memory that the names of one module take, so that it can be given back some time after the
 * module has been unloaded. Only inside a section, with the lock held. */
#ifndef PRELOAD_HOLDINGS_H
#define PRELOAD_HOLDINGS_H

#include <stddef.h>

typedef struct Holding Holding;

/* As those of the arena. */
void *holdings_allocate(size_t size);
char *holdings_copy(const char *bytes, size_t count);

void holdings_add_mapping(const void *address, size_t size);

/* All that has been added since the last call. */
Holding *holdings_collect(void);
void holdings_release(Holding *holdings);

#endif
