#include "stack.h"

#include <errno.h>

#include "clock.h"
#include "log.h"
#include "settings.h"
#include "sites.h"

enum { FIRST_FRAMES = 64, GROWTH = 8 };

static bool grow(Thread *thread) {
    uint64_t old_size = thread->frames ? thread->frames_limit + 2 * STATE_FRAME : 0;
    uint64_t size = old_size ? old_size * GROWTH : FIRST_FRAMES * STATE_FRAME;
    char *frames = size <= UINT32_MAX ? arena_allocate((size_t)size) : NULL;
    if (!frames)
        return false;
    if (old_size)
        memcpy(frames, thread->frames,
               (size_t)old_size); /* the old copy stays: see cursor_read() */
    thread->frames = frames;
    thread->frames_limit = (uint32_t)(size - 2 * STATE_FRAME);
    return true;
}

bool stack_reset(Thread *thread, uintptr_t sp, uint64_t bottom_value) {
    if (!thread->frames && !grow(thread))
        return false;
    thread->state = 0;
    *stack_frame(thread, 0) = (Frame){.sp = sp + FRAME_BOTTOM_OFFSET, .value = bottom_value};
    return true;
}

static bool make_room(Thread *thread) {
    if (cursor_read(thread).has_room)
        return true;
    uint64_t since = thread_pause();
    bool grown = cursor_read(thread).has_room || grow(thread);
    if (!grown) {
        file_report_loss(ENOMEM);
        file_count_lost(2);
    }
    thread_resume(thread, since);
    return grown;
}

/* Changes the depth without an event. */
static void move_silently(Thread *thread, const Frame *pushed) {
    for (;; log_settle(thread)) {
        Cursor cursor = cursor_read(thread);
        if (thread->log.block && ft_code_kind((uint32_t)*cursor.slot) != FT_EMPTY)
            continue;
        if (pushed)
            cursor.top[1] = *pushed;
        if (cursor_move(thread, &cursor, pushed ? STATE_STAMP + STATE_FRAME : -STATE_FRAME))
            return;
    }
}

void stack_push(Thread *thread, const Frame *frame, FtEventKind kind) {
    if (!make_room(thread))
        return;
    if (settings.mode == FT_MODE_SUMMARY) {
        move_silently(thread, frame);
        *thread->current = frame->value;
        value_node(frame->value)->count += kind == FT_ENTER && (frame->value & VALUE_COUNTED);
    } else if (value_function(frame->value)) {
        log_add(thread, ft_code(kind, value_function(frame->value)), frame);
    } else {
        move_silently(thread, frame);
    }
}

void stack_resume(Thread *thread, Frame frame) {
    sites_resolve(thread, &frame, false);
    stack_push(thread, &frame, FT_RESUME);
}

void stack_pop(Thread *thread, uint32_t code) {
    Cursor cursor = cursor_read(thread);
    if (settings.mode == FT_MODE_SUMMARY) {
        move_silently(thread, NULL);
        *thread->current = stack_top(thread)->value;
    } else if (!value_function(cursor.top->value)) {
        move_silently(thread, NULL);
    } else if (!(log_min_ticks && log_retract(thread, &cursor, clock_ticks())) &&
               !log_add(thread, code, NULL)) {
        move_silently(thread, NULL);
    }
}

void stack_unwind_to(Thread *thread, uint32_t depth, FtLeave how) {
    while (stack_depth(thread) > depth)
        stack_pop(thread, ft_code(FT_LEAVE, how));
}
