/* Zeroed memory that is never freed, or NULL. Only inside a section. */
#ifndef PRELOAD_ARENA_H
#define PRELOAD_ARENA_H

#include <stddef.h>

void *arena_allocate(size_t size);
char *arena_copy(const char *bytes, size_t count); /* adds a NUL */

#endif
