/* With FTRACE_SAMPLE a thread is recorded from its start, whether or not it ever calls a hook. */
#include <pthread.h>
#include <threads.h>

#include "base/arena.h"
#include "base/lock.h"
#include "base/settings.h"
#include "entry/load.h"
#include "entry/wrappers/original.h"
#include "kernel/cpu_timer.h"
#include "life/threads.h"
#include "record/sink.h"

WRAPS(pthread_create);
WRAPS(thrd_create);

typedef struct Launch {
    void *(*posix_routine)(void *);
    thrd_start_t c11_routine;
    void *argument;
    struct Launch *next;
} Launch;

static Launch *spare_launches;

/* NULL if the thread is to start as it would without the shim. */
static Launch *take_launch(Launch contents) {
    if (!sink) /* another library's constructor has come before ours */
        load_settings();
    if (!settings.sample_hz)
        return NULL;
    section_begin();
    lock_acquire();
    Launch *launch = spare_launches;
    if (launch)
        spare_launches = launch->next;
    else
        launch = arena_allocate(sizeof *launch);
    lock_release();
    section_end();
    if (launch)
        *launch = contents;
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

static void after_launch(Launch *launch, bool has_started) {
    if (!has_started)
        return_launch(launch);
    cpu_timer_reclaim_signal();
}

static Launch begin_thread(Launch *shared, uintptr_t sp) {
    Launch launch = *shared;
    return_launch(shared);
    thread_for_event(sp);
    return launch;
}

static void *start_posix_thread(void *data) {
    Launch launch = begin_thread(data, CALLER_STACK_POINTER());
    return launch.posix_routine(launch.argument);
}

static int start_c11_thread(void *data) {
    Launch launch = begin_thread(data, CALLER_STACK_POINTER());
    return launch.c11_routine(launch.argument);
}

WRAPPER int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                           void *(*routine)(void *), void *argument) {
    Launch *launch = take_launch((Launch){.posix_routine = routine, .argument = argument});
    if (!launch)
        return ORIGINAL(pthread_create)(thread, attributes, routine, argument);
    int result = ORIGINAL(pthread_create)(thread, attributes, start_posix_thread, launch);
    after_launch(launch, result == 0);
    return result;
}

WRAPPER int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument) {
    Launch *launch = take_launch((Launch){.c11_routine = routine, .argument = argument});
    if (!launch)
        return ORIGINAL(thrd_create)(thread, routine, argument);
    int result = ORIGINAL(thrd_create)(thread, start_c11_thread, launch);
    after_launch(launch, result == thrd_success);
    return result;
}

/* The threads that the C library starts for itself are out of reach until they call a hook, and
 * the report gives their CPU time as unseen. But the first one makes glibc claim the timer's
 * signal, which would end the samples of every other thread. Each of these functions takes at most
 * four integers or pointers. */
#define MAY_START_THREAD(name)                                                                     \
    WRAPPER int name(long a, long b, long c, long d);                                              \
    WRAPS(name);                                                                                   \
    int name(long a, long b, long c, long d) {                                                     \
        int result = ORIGINAL(name)(a, b, c, d);                                                   \
        cpu_timer_reclaim_signal();                                                                \
        return result;                                                                             \
    }

MAY_START_THREAD(aio_fsync)
MAY_START_THREAD(aio_fsync64)
MAY_START_THREAD(aio_read)
MAY_START_THREAD(aio_read64)
MAY_START_THREAD(aio_write)
MAY_START_THREAD(aio_write64)
MAY_START_THREAD(getaddrinfo_a)
MAY_START_THREAD(lio_listio)
MAY_START_THREAD(lio_listio64)
MAY_START_THREAD(mq_notify)

WRAPS(timer_create);

WRAPPER int timer_create(clockid_t clock, struct sigevent *event, timer_t *timer) {
    int result = ORIGINAL(timer_create)(clock, event, timer);
    cpu_timer_reclaim_signal();
    return result;
}
