/* The trace's file descriptor, in a program that may close, reuse or run out of descriptors. */
#ifndef PRELOAD_DESCRIPTOR_H
#define PRELOAD_DESCRIPTOR_H

#include "base/system.h"

/* Takes over `fd` and moves it to a number that the program is unlikely to want. Closes the one
 * that it held before. Only inside a section, with the lock held. */
void descriptor_adopt(int fd, const char *path, uint64_t run);

/* The descriptor, checked to be the trace still and reopened if not, or -errno. Only in
 * a section. */
int descriptor_get(void);

/* Its number if that is from `first` to `last` and still the trace, or -1. Anywhere. */
int descriptor_within(unsigned first, unsigned last);

/* Runs `work`, which opens a descriptor or two and closes them again. If it returns -EMFILE, it
 * runs once more in a helper that shares the memory but has descriptors to spare. Only inside a
 * section, with the lock held. */
int descriptor_borrow(int (*work)(void *), void *argument);

#endif
