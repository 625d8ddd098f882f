/* Who waits for what. A release looks at one counter, and only if that is not 0 at the seats. */
#ifndef PRELOAD_BOARD_H
#define PRELOAD_BOARD_H

#include "locks/locker.h"

/* A locker's place, for good. A thread that has been signalled waits for both of these. */
typedef struct Seat {
    uintptr_t lock, condition; /* or 0 */
    Locker *locker;
} Seat;

enum { BOARD_COUNTER_BITS = 12, BOARD_SEATS = 1 << 15 };

typedef struct {
    uint32_t counters[1 << BOARD_COUNTER_BITS]; /* of waiters, by a hash of what they wait for */
    _Alignas(64) uint32_t seat_count;
    _Alignas(64) Seat seats[BOARD_SEATS];
} Board;

/* NULL before the first locker. */
extern Board *board __attribute__((visibility("hidden")));

ALWAYS_INLINE uint32_t *board_counter(uintptr_t object) {
    return &board->counters[object * TABLE_MULTIPLIER >> (64 - BOARD_COUNTER_BITS)];
}

ALWAYS_INLINE bool board_may_have_waiters(uintptr_t object) {
    return __atomic_load_n(board_counter(object), __ATOMIC_RELAXED) != 0;
}

#define BOARD_EACH_SEAT(seat)                                                                      \
    for (Seat * (seat) = board->seats,                                                             \
                *end = (seat) + __atomic_load_n(&board->seat_count, __ATOMIC_ACQUIRE);             \
         (seat) < end; (seat)++)

/* Changes a word of a seat. Any thread may. */
static inline void board_post(uintptr_t *word, uintptr_t object) {
    if (__atomic_load_n(word, __ATOMIC_RELAXED) == object)
        return;
    if (object)
        __atomic_add_fetch(board_counter(object), 1, __ATOMIC_RELAXED);
    uintptr_t earlier = __atomic_exchange_n(word, object, __ATOMIC_ACQ_REL);
    if (earlier)
        __atomic_sub_fetch(board_counter(earlier), 1, __ATOMIC_RELAXED);
}

#endif
