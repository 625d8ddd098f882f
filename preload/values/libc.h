/* The common functions of the C library, whose values need no debug information. */
#ifndef PRELOAD_VALUES_LIBC_H
#define PRELOAD_VALUES_LIBC_H

/* Explicit entries. The last is NULL. */
extern const char *const libc_entries[];

#endif
