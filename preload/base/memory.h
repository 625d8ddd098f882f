/* The shim's share of the program's address space and of its mappings. Whatever grows with the
 * run is mapped here, and is refused before the program would go without. Anywhere. */
#ifndef PRELOAD_MEMORY_H
#define PRELOAD_MEMORY_H

#include "base/system.h"

/* Each gives NULL if the share is used up, or if the kernel refuses. */
void *memory_map_zeros(size_t size);
void *memory_map_shared(int fd, uint64_t offset, size_t size);

/* The same, followed by `tail` bytes of private zeros, which are to be unmapped with it. */
void *memory_map_shared_with_tail(int fd, uint64_t offset, size_t size, size_t tail);

void memory_unmap(void *address, size_t size);

/* Whether `size` more would leave half of the share. What only makes recording faster or a ring
 * longer asks this, so that there is room for the threads that come later. */
bool memory_can_spare(size_t size);

#endif
