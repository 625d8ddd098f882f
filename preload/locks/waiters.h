/* Who waits for what. A release looks at one counter, and only if that is not 0 at the rows. */
#ifndef PRELOAD_WAITERS_H
#define PRELOAD_WAITERS_H

#include "locks/locker.h"

/* A locker keeps its row for good. A thread that has been signalled waits for both of these. */
typedef struct WaiterRow {
    uintptr_t lock, condition; /* or 0 */
    Locker *locker;
} WaiterRow;

enum { WAITER_COUNTER_BITS = 12, MOST_WAITER_ROWS = 1 << 15 };

typedef struct {
    uint32_t counters[1 << WAITER_COUNTER_BITS]; /* of waiters, by a hash of what they wait for */
    _Alignas(64) uint32_t row_count;
    _Alignas(64) WaiterRow rows[MOST_WAITER_ROWS];
} Waiters;

/* NULL before the first locker. */
extern Waiters *waiters __attribute__((visibility("hidden")));

ALWAYS_INLINE uint32_t *waiters_counter(uintptr_t object) {
    return &waiters->counters[object * TABLE_MULTIPLIER >> (64 - WAITER_COUNTER_BITS)];
}

ALWAYS_INLINE bool waiters_may_want(uintptr_t object) {
    return __atomic_load_n(waiters_counter(object), __ATOMIC_RELAXED) != 0;
}

#define EACH_WAITER_ROW(row)                                                                       \
    for (WaiterRow * (row) = waiters->rows,                                                        \
                     *end = (row) + __atomic_load_n(&waiters->row_count, __ATOMIC_ACQUIRE);        \
         (row) < end; (row)++)

/* Changes a word of a row. Any thread may. */
static inline void waiters_set(uintptr_t *word, uintptr_t object) {
    if (__atomic_load_n(word, __ATOMIC_RELAXED) == object)
        return;
    if (object)
        __atomic_add_fetch(waiters_counter(object), 1, __ATOMIC_RELAXED);
    uintptr_t earlier = __atomic_exchange_n(word, object, __ATOMIC_ACQ_REL);
    if (earlier)
        __atomic_sub_fetch(waiters_counter(earlier), 1, __ATOMIC_RELAXED);
}

#endif
