/* The other calls that the shim must hear of: unloading, closing descriptors, forking, exiting. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "entry/bindings.h"
#include "entry/load.h"
#include "entry/lock_bindings.h"
#include "entry/wrappers/original.h"
#include "stack/site_cache.h"
#include "store/descriptor.h"

WRAPS(dlclose);
WRAPS(close);
WRAPS(close_range);
WRAPS(closefrom);
WRAPS(_Fork);
WRAPS(_exit);

WRAPPER int dlclose(void *handle) {
    bindings_check_old(handle);
    lock_bindings_check_old(handle);
    site_cache_unloading(+1);
    int result = ORIGINAL(dlclose)(handle);
    site_cache_unloading(-1);
    return result;
}

/* A daemon closes every descriptor and gives up its rights, after which the trace could not be
 * opened again. So ours stays open, and to the program it looks as if it never was. */
WRAPPER int close(int fd) {
    if (descriptor_within((unsigned)fd, (unsigned)fd) < 0)
        return ORIGINAL(close)(fd);
    errno = EBADF;
    return -1;
}

WRAPPER int close_range(unsigned first, unsigned last, int flags) {
    int ours = descriptor_within(first, last);
    if (ours < 0)
        return ORIGINAL(close_range)(first, last, flags);
    int result =
        first < (unsigned)ours ? ORIGINAL(close_range)(first, (unsigned)ours - 1, flags) : 0;
    return result == 0 && last > (unsigned)ours
               ? ORIGINAL(close_range)((unsigned)ours + 1, last, flags)
               : result;
}

WRAPPER void closefrom(int first) {
    first = first > 0 ? first : 0;
    int ours = descriptor_within((unsigned)first, UINT32_MAX);
    if (ours > first && ORIGINAL(close_range)((unsigned)first, (unsigned)ours - 1, 0) != 0)
        ours = -1;
    ORIGINAL(closefrom)(ours < 0 ? first : ours + 1);
}

/* Unlike fork(), it runs no handlers. It is meant for signal handlers, and the recorder that one
 * has interrupted would go on to read a perf ring, which a child does not inherit. */
WRAPPER pid_t _Fork(void) {
    pid_t pid = ORIGINAL(_Fork)();
    if (pid == 0)
        load_begin_child();
    return pid;
}

WRAPPER void _exit(int status) {
    load_finish();
    ORIGINAL(_exit)(status);
    __builtin_unreachable();
}

EXPORTED void _Exit(int status) __attribute__((alias("_exit"), nothrow, leaf));
