/* Zeroed memory, or NULL. A forked child keeps all of it. Only inside a section. */
#ifndef PRELOAD_ARENA_H
#define PRELOAD_ARENA_H

#include <stddef.h>

/* These are never freed. */
void *arena_allocate(size_t size);
char *arena_copy(const char *bytes, size_t count); /* adds a NUL */

/* For what comes and goes. It is given back with the size that was asked for; NULL may be. */
void *arena_borrow(size_t size);
void arena_give_back(void *memory, size_t size);

#endif
