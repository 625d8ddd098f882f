/* The shadow stack: opening and closing frames, in any mode. entry/recorder.h has faster copies of
 * the common cases. Anywhere, unless a function says otherwise. */
#ifndef PRELOAD_STACK_H
#define PRELOAD_STACK_H

#include "record/frames.h"

/* Makes the stack empty, with frame 0 just above `sp`. Only inside a section. */
bool stack_reset(Thread *thread, uintptr_t sp);

/* Gives frame 0 its verdict. */
void stack_set_bottom(Thread *thread, Verdict verdict);

/* Opens a frame whose verdict is set. `kind` is FT_ENTER for a call, or FT_RESUME. */
void stack_push(Thread *thread, const Frame *frame, FtEventKind kind);

/* Opens a frame again that was open before, in a parent process or a suspended coroutine. */
void stack_resume(Thread *thread, const Frame *frame);

/* Closes the top frame with FT_EXIT, or an FT_LEAVE code. */
void stack_pop(Thread *thread, uint32_t code);

/* Closes every frame above `depth`, innermost first. See coroutines_leave_to() if they may be on
 * another stack. */
void stack_unwind_to(Thread *thread, uint32_t depth, FtLeave how);

/* Records that a call's parent is not certain. */
void stack_note_guess(Thread *thread);

#endif
