/* The functions that FTRACE_LOCKS stands in front of. Their wrappers are not exported, so a program
 * pays for them only once entry/lock_bindings.h has led its imports there. */
#ifndef PRELOAD_LOCK_FUNCTIONS_H
#define PRELOAD_LOCK_FUNCTIONS_H

#include "base/system.h"

/* clang-format off */
#define LOCK_FUNCTIONS(X)                                                                          \
    X(pthread_mutex_lock) X(pthread_mutex_trylock) X(pthread_mutex_timedlock)                      \
    X(pthread_mutex_clocklock) X(pthread_mutex_unlock)                                             \
    X(pthread_rwlock_rdlock) X(pthread_rwlock_tryrdlock) X(pthread_rwlock_timedrdlock)             \
    X(pthread_rwlock_clockrdlock) X(pthread_rwlock_wrlock) X(pthread_rwlock_trywrlock)             \
    X(pthread_rwlock_timedwrlock) X(pthread_rwlock_clockwrlock) X(pthread_rwlock_unlock)           \
    X(pthread_cond_wait) X(pthread_cond_timedwait) X(pthread_cond_clockwait)                       \
    X(pthread_cond_signal) X(pthread_cond_broadcast)                                               \
    X(mtx_lock) X(mtx_trylock) X(mtx_timedlock) X(mtx_unlock)                                      \
    X(cnd_wait) X(cnd_timedwait) X(cnd_signal) X(cnd_broadcast)
/* clang-format on */

#define LOCK_FUNCTION_INDEX(name) LOCK_##name,
enum { LOCK_FUNCTIONS(LOCK_FUNCTION_INDEX) LOCK_FUNCTION_COUNT };

typedef struct {
    const char *name;
    void *wrapper;
} LockFunction;

#pragma GCC visibility push(hidden)
extern const LockFunction lock_functions[LOCK_FUNCTION_COUNT];

/* Set before any import leads to a wrapper. */
extern void *lock_originals[LOCK_FUNCTION_COUNT];

/* Whether a call may become one of trylock. Not if a sanitizer or the recorder would see that. */
extern bool lock_functions_may_try;
#pragma GCC visibility pop

#endif
