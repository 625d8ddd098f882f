#include "entry/lock_functions.h"

#include <errno.h>
#include <pthread.h>
#include <threads.h>

#include "base/fork_wiped.h"
#include "base/late.h"
#include "base/own_code.h"
#include "ftrace_attach.h"
#include "life/process.h"
#include "life/threads.h"
#include "locks/lockers.h"
#include "locks/waits.h"

LASTING void *lock_originals[LOCK_FUNCTION_COUNT];
LASTING bool lock_functions_may_try;

#define ORIGINAL(name) ((typeof(&(name)))lock_originals[LOCK_##name])
#define STAND_IN CALLS_FOR_THE_PROGRAM static int

/* In glibc's `__kind`. Trying a robust mutex that is past recovery would leave it locked. */
enum { MUTEX_TYPE = 3, MUTEX_ROBUST_OR_WITH_PRIORITY = 16 | 32 | 64 };

/* ---- Lockers ---- */

ALWAYS_INLINE Locker *present_locker(void) {
    const Thread *thread = active_thread;
    return LIKELY(thread && fork_wiped.stage == STAGE_RECORDING) ? thread->locker : NULL;
}

/* This also hears of a pause, and of the recording's end. */
static OPAQUE Locker *fresh_locker(uintptr_t sp) {
    Thread *thread = thread_for_event(sp);
    return thread && thread->generation == process_generation ? lockers_set_up(thread) : NULL;
}

ALWAYS_INLINE Locker *locker_to_take(uintptr_t sp) {
    Locker *locker = present_locker();
    return LIKELY(locker) ? locker : fresh_locker(sp);
}

/* A thread that only releases is not set up unless somebody waits. */
ALWAYS_INLINE Locker *locker_to_give(const void *object, uintptr_t sp) {
    Locker *locker = present_locker();
    if (LIKELY(locker) || fork_wiped.stage != STAGE_RECORDING || !waiters)
        return locker;
    return own_thread() || waiters_may_want((uintptr_t)object) ? fresh_locker(sp) : NULL;
}

/* ---- Taking ---- */

/* All that lasts through the original call. `--attach` may take everything else away meanwhile. */
typedef struct {
    Wanted wanted;
    uint64_t start; /* 0 if it is not being recorded */
    uintptr_t sp;
    bool was_busy;
} Attempt;

typedef int Blocking(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d);

WRAPPER OPAQUE int FT_ATTACH_BLOCKING(Blocking *original, uintptr_t a, uintptr_t b, uintptr_t c,
                                      uintptr_t d);

int FT_ATTACH_BLOCKING(Blocking *original, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d) {
    int result = original(a, b, c, d);
    __asm__ volatile(""); /* its frame must stay on the stack */
    return result;
}

#define BLOCK(name, ...) BLOCK_WITH(lock_originals[LOCK_##name], __VA_ARGS__, 0, 0, 0)
#define BLOCK_WITH(original, a, b, c, d, ...)                                                      \
    FT_ATTACH_BLOCKING(original, (uintptr_t)(a), (uintptr_t)(b), (uintptr_t)(c), (uintptr_t)(d))

static OPAQUE void start_waiting(Attempt *attempt) {
    Locker *locker = fresh_locker(attempt->sp);
    attempt->start = locker ? waits_start(locker, &attempt->wanted, attempt->sp) : 0;
}

static OPAQUE void finish_waiting(const Attempt *attempt, int error) {
    const Wanted *wanted = &attempt->wanted;
    Locker *locker = attempt->start ? fresh_locker(attempt->sp) : NULL;
    if (!locker || locker->state->wait.start != attempt->start)
        return;
    if (wanted->mutex && error != EPERM && error != ENOTRECOVERABLE)
        waits_note_hold(locker, wanted->mutex, FT_LOCK_MUTEX, wanted->site);
    else if (!wanted->mutex && (!error || error == EOWNERDEAD))
        waits_note_hold(locker, wanted->lock, wanted->kind, wanted->site);
    waits_finish(locker, error == ETIMEDOUT    ? ENDING_GAVE_UP
                         : error == EOWNERDEAD ? ENDING_TAKEN_FROM_DEAD
                         : error               ? ENDING_VOID
                         : attempt->was_busy   ? ENDING_TAKEN
                                               : ENDING_PERHAPS_AT_ONCE);
}

static bool is_held_by_another(const Locker *locker, const pthread_mutex_t *mutex) {
    return __atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) &&
           (uint32_t)mutex->__data.__owner != locker->thread->tid;
}

ALWAYS_INLINE bool may_try(const void *lock, FtLockKind kind) {
    const pthread_mutex_t *mutex = lock;
    return lock_functions_may_try &&
           (kind != FT_LOCK_MUTEX || !(mutex->__data.__kind & MUTEX_ROBUST_OR_WITH_PRIORITY));
}

static Attempt attempt_at(const Locker *locker, const void *lock, FtLockKind kind, uint32_t site,
                          uintptr_t sp) {
    const pthread_rwlock_t *shared = lock;
    bool ignores_readers = kind == FT_LOCK_READ &&
                           shared->__data.__flags != PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP;
    return (Attempt){.wanted = {(uintptr_t)lock, kind, site, ignores_readers, 0},
                     .sp = sp,
                     .was_busy = may_try(lock, kind) ||
                                 (kind == FT_LOCK_MUTEX && is_held_by_another(locker, lock))};
}

/* The original may refuse these even if the lock is free, which trying it would not. */
static bool is_deadline(clockid_t clock, const struct timespec *time) {
    return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && time &&
           (unsigned long)time->tv_nsec < NS_PER_SECOND;
}

static int same_error(int result) {
    return result;
}

static int c11_error(int result) {
    return result == thrd_success ? 0 : result == thrd_timedout ? ETIMEDOUT : EPERM;
}

/* The site is found first: once the lock is taken, others may be waiting. */
#define TAKE(name, try_name, kind, is_sound, error_of, ...)                                        \
    Locker *locker = locker_to_take(CALLER_STACK_POINTER());                                       \
    if (UNLIKELY(!locker))                                                                         \
        return ORIGINAL(name)(lock, ##__VA_ARGS__);                                                \
    uint32_t site = sites_find(locker, CALLER(), (uintptr_t)lock);                                 \
    if (LIKELY((is_sound) && may_try(lock, kind) && ORIGINAL(try_name)(lock) == 0)) {              \
        waits_note_hold(locker, (uintptr_t)lock, kind, site);                                      \
        return 0;                                                                                  \
    }                                                                                              \
    Attempt attempt = attempt_at(locker, lock, kind, site, CALLER_STACK_POINTER());                \
    attempt.was_busy &= (is_sound);                                                                \
    start_waiting(&attempt);                                                                       \
    int result = BLOCK(name, lock, ##__VA_ARGS__);                                                 \
    finish_waiting(&attempt, error_of(result));                                                    \
    return result

#define TRY(name, kind)                                                                            \
    Locker *locker = locker_to_take(CALLER_STACK_POINTER());                                       \
    uint32_t site = locker ? sites_find(locker, CALLER(), (uintptr_t)lock) : 0;                    \
    int result = ORIGINAL(name)(lock);                                                             \
    if (locker && (result == 0 || result == EOWNERDEAD))                                           \
        waits_note_hold(locker, (uintptr_t)lock, kind, site);                                      \
    return result

/* A lock function, its try, and those with a deadline on the real-time clock and on any. */
#define DEFINE_TAKING(Lock, kind, plain, try, timed, clocked)                                      \
    STAND_IN wrap_##plain(typeof(Lock) *lock) {                                                    \
        TAKE(plain, try, kind, true, same_error);                                                  \
    }                                                                                              \
    STAND_IN wrap_##try(typeof(Lock) *lock) {                                                      \
        TRY(try, kind);                                                                            \
    }                                                                                              \
    STAND_IN wrap_##timed(typeof(Lock) *lock, const struct timespec *time) {                       \
        TAKE(timed, try, kind, is_deadline(CLOCK_REALTIME, time), same_error, time);               \
    }                                                                                              \
    STAND_IN wrap_##clocked(typeof(Lock) *lock, clockid_t clock, const struct timespec *time) {    \
        TAKE(clocked, try, kind, is_deadline(clock, time), same_error, clock, time);               \
    }

DEFINE_TAKING(pthread_mutex_t, FT_LOCK_MUTEX, pthread_mutex_lock, pthread_mutex_trylock,
              pthread_mutex_timedlock, pthread_mutex_clocklock)
DEFINE_TAKING(pthread_rwlock_t, FT_LOCK_READ, pthread_rwlock_rdlock, pthread_rwlock_tryrdlock,
              pthread_rwlock_timedrdlock, pthread_rwlock_clockrdlock)
DEFINE_TAKING(pthread_rwlock_t, FT_LOCK_WRITE, pthread_rwlock_wrlock, pthread_rwlock_trywrlock,
              pthread_rwlock_timedwrlock, pthread_rwlock_clockwrlock)

STAND_IN wrap_mtx_lock(mtx_t *lock) {
    TAKE(mtx_lock, mtx_trylock, FT_LOCK_MUTEX, true, c11_error);
}

STAND_IN wrap_mtx_trylock(mtx_t *lock) {
    TRY(mtx_trylock, FT_LOCK_MUTEX);
}

STAND_IN wrap_mtx_timedlock(mtx_t *lock, const struct timespec *time) {
    TAKE(mtx_timedlock, mtx_trylock, FT_LOCK_MUTEX, is_deadline(CLOCK_REALTIME, time), c11_error,
         time);
}

/* ---- Releasing ---- */

static OPAQUE void release(Locker *locker, const void *lock, bool is_mutex, Release how,
                           Caller caller) {
    const pthread_mutex_t *mutex = lock;
    int type = is_mutex ? mutex->__data.__kind & MUTEX_TYPE : PTHREAD_MUTEX_NORMAL;
    if ((type == PTHREAD_MUTEX_RECURSIVE && mutex->__data.__count > 1) ||
        ((type == PTHREAD_MUTEX_RECURSIVE || type == PTHREAD_MUTEX_ERRORCHECK) &&
         is_held_by_another(locker, mutex)))
        how = RELEASE_NOTHING;
    waits_release(locker, (uintptr_t)lock, how, &caller);
}

#define DEFINE_RELEASE(name, Lock, is_mutex)                                                       \
    STAND_IN wrap_##name(typeof(Lock) *lock) {                                                     \
        Locker *locker = locker_to_give(lock, CALLER_STACK_POINTER());                             \
        if (LIKELY(locker) && UNLIKELY(!waits_try_release(locker, (uintptr_t)lock)))               \
            release(locker, lock, is_mutex, RELEASE_WHOLE, CALLER());                              \
        return ORIGINAL(name)(lock);                                                               \
    }

DEFINE_RELEASE(pthread_mutex_unlock, pthread_mutex_t, true)
DEFINE_RELEASE(pthread_rwlock_unlock, pthread_rwlock_t, false)
DEFINE_RELEASE(mtx_unlock, mtx_t, true)

/* ---- Conditions ---- */

static OPAQUE Attempt start_idling(const void *condition, const void *mutex, Caller caller) {
    Attempt attempt = {
        .wanted = {(uintptr_t)condition, FT_LOCK_CONDITION, .mutex = (uintptr_t)mutex},
        .sp = caller.sp,
        .was_busy = true};
    Locker *locker = fresh_locker(caller.sp);
    if (locker) {
        release(locker, mutex, true, RELEASE_TO_WAIT, caller);
        attempt.wanted.site = sites_find(locker, caller, (uintptr_t)mutex);
        attempt.start = waits_start(locker, &attempt.wanted, caller.sp);
    }
    return attempt;
}

#define IDLE(name, error_of, ...)                                                                  \
    Attempt attempt = start_idling(condition, mutex, CALLER());                                    \
    int result = BLOCK(name, condition, mutex, ##__VA_ARGS__);                                     \
    finish_waiting(&attempt, error_of(result));                                                    \
    return result

STAND_IN wrap_pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
    IDLE(pthread_cond_wait, same_error);
}

STAND_IN wrap_pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                     const struct timespec *time) {
    IDLE(pthread_cond_timedwait, same_error, time);
}

STAND_IN wrap_pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                     clockid_t clock, const struct timespec *time) {
    IDLE(pthread_cond_clockwait, same_error, clock, time);
}

STAND_IN wrap_cnd_wait(cnd_t *condition, mtx_t *mutex) {
    IDLE(cnd_wait, c11_error);
}

STAND_IN wrap_cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *time) {
    IDLE(cnd_timedwait, c11_error, time);
}

#define DEFINE_SIGNAL(name, Condition, wakes_all)                                                  \
    STAND_IN wrap_##name(typeof(Condition) *condition) {                                           \
        Locker *locker = locker_to_give(condition, CALLER_STACK_POINTER());                        \
        if (locker && waiters_may_want((uintptr_t)condition)) {                                    \
            Caller caller = CALLER();                                                              \
            waits_signal(locker, (uintptr_t)condition, wakes_all, &caller);                        \
        }                                                                                          \
        return ORIGINAL(name)(condition);                                                          \
    }

DEFINE_SIGNAL(pthread_cond_signal, pthread_cond_t, false)
DEFINE_SIGNAL(pthread_cond_broadcast, pthread_cond_t, true)
DEFINE_SIGNAL(cnd_signal, cnd_t, false)
DEFINE_SIGNAL(cnd_broadcast, cnd_t, true)

#define LIST(name) {#name, (void *)wrap_##name},
const LockFunction lock_functions[LOCK_FUNCTION_COUNT] = {LOCK_FUNCTIONS(LIST)};
