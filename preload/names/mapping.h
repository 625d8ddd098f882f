/* Which file lies behind an address. The kernel knows, even once the file's path leads elsewhere.
 * Only inside a section, with the lock held and a descriptor to spare. */
#ifndef PRELOAD_MAPPING_H
#define PRELOAD_MAPPING_H

#include "base/system.h"

/* As /proc/self/maps has it, which on overlayfs and btrfs is not what stat() says. */
typedef struct {
    uint64_t device;
    uint64_t inode; /* 0: no file, or no /proc */
} FileNumber;

typedef struct {
    FileNumber file;
    bool is_deleted;
    const char *path; /* where it is or last was, or ""; lasts until the next mapping_at() */
} Mapping;

/* Of the mapping that begins at `start`. Returns 0 or -errno. */
int mapping_at(uintptr_t start, Mapping *mapping);

/* The number that the file would have in a mapping. Returns 0 or -errno. */
int mapping_number_of(int fd, FileNumber *number);

static inline bool same_file_number(FileNumber left, FileNumber right) {
    return left.device == right.device && left.inode == right.inode;
}

/* Maps `size` bytes of the file once more, beginning with the page at `start`, without opening the
 * file. NULL if it is shorter, and before Linux 5.13. */
const char *mapping_duplicate(uintptr_t start, size_t size);

#endif
