/* How a hook changes its thread's stack and log so that a signal handler may interrupt it anywhere,
 * make calls of its own, and return or never return.
 *
 * `Thread.state` holds both the depth of the stack and the next slot of the log. A hook reads it,
 * writes its frame above the top, and then takes two steps, each one instruction:
 *   1. It swaps its event into the slot, if that is still empty. From here on the event has
 * happened.
 *   2. It moves the state on, if that is unchanged.
 * If step 1 fails, nothing has happened, and it starts over. A handler that finds the next slot
 * filled takes step 2 on the hook's behalf (log_settle), so it needs the hook to return no more
 * than a reader of a killed process does. */
#ifndef PRELOAD_CURSOR_H
#define PRELOAD_CURSOR_H

#include "thread.h"

/* The state: the top frame's byte offset, the slot's index, and a count of unlogged pushes. */
#define STATE_FRAME ((uint64_t)sizeof(Frame))
#define STATE_SLOT (UINT64_C(1) << 32)
#define STATE_STAMP (UINT64_C(1) << 48)

ALWAYS_INLINE uint32_t state_slot(uint64_t state) {
    return (uint16_t)(state >> 32);
}

typedef struct {
    uint64_t empty;
    uint64_t state;
    bool has_room; /* for another frame */
    uint64_t *slot;
    Frame *top;
} Cursor;

/* The order matters. Blocks and stacks only grow and stay mapped, so an older state is in bounds of
 * newer memory; and an `empty` from before a change matches no slot after it. */
ALWAYS_INLINE Cursor cursor_read(const Thread *thread) {
    Cursor cursor;
    cursor.empty = thread->empty;
    cursor.state = __atomic_load_n(&thread->state, __ATOMIC_RELAXED);
    cursor.has_room = (uint32_t)cursor.state <= thread->frames_limit;
    cursor.slot = thread->slots + state_slot(cursor.state);
    cursor.top = (Frame *)(thread->frames + (uint32_t)cursor.state);
    return cursor;
}

/* A compare-and-swap against this thread's signal handlers only, so it needs no bus lock. */
ALWAYS_INLINE bool swap_if(volatile uint64_t *word, uint64_t expected, uint64_t desired) {
#ifdef __x86_64__
    bool swapped;
    __asm__ volatile("cmpxchgq %3, %1"
                     : "=@ccz"(swapped), "+m"(*word), "+a"(expected)
                     : "r"(desired)
                     : "memory");
    return swapped;
#else
    return __atomic_compare_exchange_n(word, &expected, desired, false, __ATOMIC_RELEASE,
                                       __ATOMIC_RELAXED);
#endif
}

ALWAYS_INLINE uint64_t slot_of(uint32_t code, uint64_t ticks) {
    return ticks << 32 | code;
}

/* Step 1. Also fails at the end of a block, and when the clock's high half has moved on. */
ALWAYS_INLINE bool cursor_log(const Thread *thread, const Cursor *cursor, uint32_t code,
                              uint64_t ticks) {
    return LIKELY(ticks >> 32 == thread->epoch) &&
           swap_if(cursor->slot, cursor->empty, slot_of(code, ticks));
}

/* Step 2, and the only step for a frame that is not logged. */
ALWAYS_INLINE bool cursor_move(Thread *thread, const Cursor *cursor, uint64_t change) {
    return swap_if(&thread->state, cursor->state, cursor->state + change);
}

/* How an event changes the state. */
ALWAYS_INLINE uint64_t state_change(uint32_t code) {
    FtEventKind kind = ft_code_kind(code);
    if (code == FT_EXIT || kind == FT_LEAVE)
        return STATE_SLOT - STATE_FRAME;
    return kind == FT_ENTER || kind == FT_RESUME ? STATE_SLOT + STATE_FRAME : STATE_SLOT;
}

#endif
