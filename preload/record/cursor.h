/* How a hook changes its thread's stack and log so that a signal handler may interrupt it anywhere,
 * make calls of its own, and return or never return.
 *
 * A cursor is one word that holds both the depth of the stack and the next slot of the log. A hook
 * reads its thread's, writes its frame above the top, and takes two steps, each one instruction:
 *   1. It swaps its event into the slot, if that is still empty. From here on it has happened.
 *   2. It stores the next cursor.
 * If step 1 fails, nothing has happened, and it starts over. A handler that comes between the steps
 * leaves the cursor lagging behind the log, and so does step 2 after that handler. Either way the
 * next step 1 fails, and log_settle() catches the cursor up from what the log says.
 *
 * A tree has no log. There the low half counts the frames that were opened, and a hook swaps the
 * cursor itself: see cursor_open_in_tree(). */
#ifndef PRELOAD_CURSOR_H
#define PRELOAD_CURSOR_H

#include "base/clock.h"
#include "record/thread.h"

/* The high half is the top frame's byte offset. The low half is an FT_EMPTY code whose operand is a
 * lap, which differs for each use of a block, and the slot's index: it is also what that slot holds
 * while it is empty, so a cursor from an earlier lap can write nowhere. */
typedef uint64_t Cursor;

#define CURSOR_SLOT UINT64_C(1)
#define CURSOR_LAP (UINT64_C(1) << 16)
#define CURSOR_FRAME ((uint64_t)sizeof(Frame) << 32)

/* Read this first, and the pointers after. Blocks and stacks only grow, and stay mapped, so an
 * older cursor is within newer memory. */
ALWAYS_INLINE Cursor cursor_read(const Thread *thread) {
    Cursor cursor = __atomic_load_n(&thread->cursor, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return cursor;
}

/* The same value, but the compiler forgets what it worked out from it. */
ALWAYS_INLINE Cursor cursor_afresh(Cursor cursor) {
    __asm__("" : "+r"(cursor));
    return cursor;
}

/* Step 2, and the only step for a frame that is not logged. */
ALWAYS_INLINE void cursor_store(Thread *thread, Cursor cursor) {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    __atomic_store_n(&thread->cursor, cursor, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

ALWAYS_INLINE uint32_t cursor_index(Cursor cursor) {
    return (uint16_t)cursor;
}

ALWAYS_INLINE bool cursor_has_room(const Thread *thread, Cursor cursor) {
    return cursor >> 32 <= thread->frames_limit;
}

ALWAYS_INLINE Frame *cursor_top(const Thread *thread, Cursor cursor) {
    return (Frame *)(thread->frames + (cursor >> 32));
}

ALWAYS_INLINE uint64_t *cursor_slot(const Thread *thread, Cursor cursor) {
    return thread->slots + cursor_index(cursor);
}

/* Whether it is sure that the cursor does not lag. */
ALWAYS_INLINE bool cursor_is_settled(const Thread *thread, Cursor cursor) {
    return (uint32_t)*cursor_slot(thread, cursor) == (uint32_t)cursor;
}

/* Writes all but the verdict and the path of the frame above `top`. The cursor must be settled: if
 * it lags, an interrupted hook's frame is there. */
ALWAYS_INLINE void cursor_write_frame(Frame *top, const Frame *frame) {
    top[1].sp = frame->sp;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    top[1].function = frame->function;
    top[1].site = frame->site;
    top[1].return_address = frame->return_address;
    top[1].traits.bits = frame->traits.bits;
}

/* After step 2: a handler that logs nothing may have used the frame's place before it, unnoticed by
 * step 1. It will have left a stack pointer of its own there. */
ALWAYS_INLINE bool cursor_kept_frame(const Thread *thread, Cursor before, uint64_t sp) {
    return cursor_top(thread, before)[1].sp == sp;
}

/* A compare-and-swap against this thread's signal handlers only, so it needs no bus lock. */
ALWAYS_INLINE bool swap_if(uint64_t *word, uint64_t expected, uint64_t desired) {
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

/* Opens the frame above the top. Fails if a handler has used that place since `cursor` was read,
 * and where the count would carry into the depth. */
ALWAYS_INLINE bool cursor_open_in_tree(Thread *thread, Cursor cursor) {
    return LIKELY((uint32_t)cursor != UINT32_MAX) &&
           LIKELY(swap_if(&thread->cursor, cursor, cursor + CURSOR_FRAME + 1));
}

ALWAYS_INLINE uint64_t slot_of(uint32_t code, uint64_t ticks) {
    return ticks << 32 | code;
}

/* Step 1. Also fails at the end of a block, and when the clock's high half has moved on. */
ALWAYS_INLINE bool cursor_log(const Thread *thread, Cursor cursor, uint32_t code, Reading now) {
    return LIKELY(now.high == thread->epoch) &&
           LIKELY(swap_if(cursor_slot(thread, cursor), (uint32_t)cursor, slot_of(code, now.low)));
}

/* How an event changes the cursor. */
ALWAYS_INLINE uint64_t cursor_change(uint32_t code) {
    FtEventKind kind = ft_code_kind(code);
    if (code == FT_EXIT || kind == FT_LEAVE)
        return CURSOR_SLOT - CURSOR_FRAME;
    return kind == FT_ENTER || kind == FT_RESUME ? CURSOR_SLOT + CURSOR_FRAME : CURSOR_SLOT;
}

#endif
