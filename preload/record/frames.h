/* The array of a thread's open frames. Changing it records nothing: see stack/stack.h for that.
 * Anywhere, unless a function says otherwise. */
#ifndef PRELOAD_FRAMES_H
#define PRELOAD_FRAMES_H

#include "record/cursor.h"

static inline uint32_t frames_depth(const Thread *thread) {
    return (uint32_t)(cursor_read(thread) >> 32) / sizeof(Frame);
}

/* Depth 1 is the outermost call. The pointer is good for reading until the next push. */
static inline Frame *frames_at(const Thread *thread, uint32_t depth) {
    return (Frame *)thread->frames + depth;
}

static inline Frame *frames_top(const Thread *thread) {
    return cursor_top(thread, cursor_read(thread));
}

/* Gives it its first memory, or more. Only inside a section. */
bool frames_grow(Thread *thread);

/* A signal handler may fork while a verdict is being reached, and the child return from it. Ask
 * after reading the cursor that the frame will be opened with, which a later fork spoils. */
static inline bool frames_verdict_is_stale(const Thread *thread, const Frame *frame) {
    return frame->generation != __atomic_load_n(&thread->generation, __ATOMIC_RELAXED);
}

/* Writes a frame, whose verdict is set, just above the top that `cursor` has. */
void frames_write_above(const Thread *thread, Cursor cursor, const Frame *frame);

/* Writes the frame that was just opened once more, unless cursor_kept_frame(). */
void frames_rewrite_top(const Thread *thread, const Frame *frame);

/* For frames that are not logged. The cursor must be settled, and have room. False if the verdict
 * is stale. */
bool frames_push(Thread *thread, const Frame *frame);
bool frames_push_in_tree(Thread *thread, const Frame *frame);
void frames_pop(Thread *thread);

#endif
