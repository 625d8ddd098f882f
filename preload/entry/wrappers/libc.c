/* The other calls that the shim must hear of: unloading, closing descriptors, exiting,
 * new threads. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/lock.h"
#include "base/settings.h"
#include "entry/load.h"
#include "entry/wrappers/original.h"
#include "kernel/cpu_timer.h"
#include "life/threads.h"
#include "stack/site_cache.h"
#include "store/descriptor.h"

WRAPS(dlclose);
WRAPS(close);
WRAPS(close_range);
WRAPS(closefrom);
WRAPS(_exit);
WRAPS(pthread_create);

WRAPPER int dlclose(void *handle) {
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

WRAPPER void _exit(int status) {
    load_finish();
    ORIGINAL(_exit)(status);
    __builtin_unreachable();
}

EXPORTED void _Exit(int status) __attribute__((alias("_exit"), nothrow, leaf));

typedef struct Launch {
    void *(*routine)(void *);
    void *argument;
    struct Launch *next;
} Launch;

static Launch *spare_launches;

static Launch *take_launch(void) {
    section_begin();
    lock_acquire();
    Launch *launch = spare_launches;
    if (launch)
        spare_launches = launch->next;
    else
        launch = arena_allocate(sizeof *launch);
    lock_release();
    section_end();
    return launch;
}

static void return_launch(Launch *launch) {
    section_begin();
    lock_acquire();
    launch->next = spare_launches;
    spare_launches = launch;
    lock_release();
    section_end();
}

static void *start_sampled_thread(void *data) {
    Launch launch = *(Launch *)data;
    return_launch(data);
    thread_for_event(CALLER_STACK_POINTER());
    return launch.routine(launch.argument);
}

/* With FTRACE_SAMPLE a thread is recorded from its start, whether or not it ever calls a hook. */
EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                            void *(*routine)(void *), void *argument) {
    Launch *launch = settings.sample_hz ? take_launch() : NULL;
    if (!launch)
        return ORIGINAL(pthread_create)(thread, attributes, routine, argument);
    *launch = (Launch){.routine = routine, .argument = argument};
    int result = ORIGINAL(pthread_create)(thread, attributes, start_sampled_thread, launch);
    if (result != 0)
        return_launch(launch);
    cpu_timer_reclaim_signal();
    return result;
}
