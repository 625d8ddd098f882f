/* The functions that the wrappers stand in front of. A wrapper only looks; then the
 * original runs. */
#ifndef PRELOAD_WRAPPERS_ORIGINAL_H
#define PRELOAD_WRAPPERS_ORIGINAL_H

#include "base/own_code.h"

/* Stores the next definition of `name` in `*cache`, and returns it. */
void *original_find(void *volatile *cache, const char *name);

#define ORIGINALS_PRIORITY 201

/* Declares a function of libc as wrapped. It is looked up at load time, because dlsym() is not safe
 * in a signal handler; or at the first call, if that comes sooner. */
#define WRAPS(name)                                                                                \
    static void *volatile original_##name;                                                         \
    __attribute__((constructor(ORIGINALS_PRIORITY))) static void find_##name(void) {               \
        original_find(&original_##name, #name);                                                    \
    }                                                                                              \
    extern typeof(name) name

#define ORIGINAL(name)                                                                             \
    ((typeof(&(name)))(original_##name ? original_##name : original_find(&original_##name, #name)))

/* The definition of `name` that the code at `caller` would have reached without the shim. Unlike
 * libc, a C++ runtime may be visible only to a plugin that was opened with RTLD_LOCAL. */
void *original_for_caller(void *volatile *cache, const char *name, const void *caller);

#endif
