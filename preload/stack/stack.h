/* The shadow stack: opening and closing frames, in any mode. The hooks have faster copies of the
 * common cases. Anywhere, unless a function says otherwise. */
#ifndef PRELOAD_STACK_H
#define PRELOAD_STACK_H

#include "record/cursor.h"

/* Makes the stack empty, with frame 0 just above `sp`. Only inside a section. */
bool stack_reset(Thread *thread, uintptr_t sp, uint64_t bottom_value);

static inline uint32_t stack_depth(const Thread *thread) {
    return (uint32_t)(cursor_read(thread) >> 32) / sizeof(Frame);
}

/* Depth 1 is the outermost call. The pointer is good for reading until the next push. */
static inline Frame *stack_frame(const Thread *thread, uint32_t depth) {
    return (Frame *)thread->frames + depth;
}

static inline Frame *stack_top(const Thread *thread) {
    return cursor_top(thread, cursor_read(thread));
}

/* Writes a frame, whose value is set, just above the top that `cursor` has. */
void stack_write_above(const Thread *thread, Cursor cursor, const Frame *frame);

/* Writes the frame that was just opened once more: see cursor_kept_frame(). */
void stack_rewrite_top(const Thread *thread, const Frame *frame);

/* Opens a frame whose value is set. `kind` is FT_ENTER for a call, or FT_RESUME. */
void stack_push(Thread *thread, const Frame *frame, FtEventKind kind);

/* Opens a frame again that was open before, in a parent process or a suspended coroutine. */
void stack_resume(Thread *thread, Frame frame);

/* Closes the top frame with FT_EXIT, or an FT_LEAVE code. */
void stack_pop(Thread *thread, uint32_t code);

/* Closes every frame above `depth`, innermost first. */
void stack_unwind_to(Thread *thread, uint32_t depth, FtLeave how);

#endif
