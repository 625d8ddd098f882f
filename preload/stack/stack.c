#include "stack/stack.h"

#include <errno.h>

#include "base/clock.h"
#include "base/settings.h"
#include "record/log.h"
#include "stack/sites.h"

enum { FIRST_FRAMES = 64, GROWTH = 8 };

static bool grow(Thread *thread) {
    uint64_t old_size = thread->frames ? thread->frames_limit + 2 * sizeof(Frame) : 0;
    uint64_t size = old_size ? old_size * GROWTH : FIRST_FRAMES * sizeof(Frame);
    char *frames = size <= UINT32_MAX ? arena_allocate((size_t)size) : NULL;
    if (!frames)
        return false;
    if (old_size) /* the old copy stays: see cursor_read() */
        memcpy(frames, thread->frames, (size_t)old_size);
    thread->frames = frames;
    thread->frames_limit = (uintptr_t)(size - 2 * sizeof(Frame));
    return true;
}

bool stack_reset(Thread *thread, uintptr_t sp, uint64_t bottom_value) {
    if (!thread->frames && !grow(thread))
        return false;
    cursor_store(thread, 0);
    *stack_frame(thread, 0) = (Frame){
        .sp = sp + FRAME_BOTTOM_OFFSET, .value = bottom_value, .path = table_tag(bottom_value, 0)};
    return true;
}

static bool make_room(Thread *thread) {
    if (cursor_has_room(thread, cursor_read(thread)))
        return true;
    uint64_t since = thread_pause();
    bool grown = cursor_has_room(thread, cursor_read(thread)) || grow(thread);
    if (!grown) {
        file_report_loss(ENOMEM);
        file_count_lost(2);
    }
    thread_resume(thread, since);
    return grown;
}

void stack_write_above(const Thread *thread, Cursor cursor, const Frame *frame) {
    Frame *top = cursor_top(thread, cursor);
    cursor_write_frame(top, frame);
    top[1].value = frame->value;
    top[1].path = frame->value & VALUE_COUNTED ? sites_path(top, frame->function) : top->path;
}

void stack_rewrite_top(const Thread *thread, const Frame *frame) {
    stack_write_above(thread, cursor_read(thread) - CURSOR_FRAME, frame);
}

void stack_push(Thread *thread, const Frame *frame, FtEventKind kind) {
    if (!make_room(thread))
        return;
    bool summary = in_summary_mode();
    if (summary || !value_function(frame->value)) {
        log_settle(thread);
        Cursor cursor = cursor_read(thread);
        stack_write_above(thread, cursor, frame);
        cursor_store(thread, cursor + CURSOR_FRAME);
    } else if (!log_add(thread, ft_code(kind, value_function(frame->value)), frame)) {
        return;
    }
    stack_rewrite_top(thread, frame);
    if (summary) {
        *thread->current = frame->value;
        /* Closing the frame will count it, and this is no new call. */
        value_node(frame->value)->count -= kind == FT_RESUME && (frame->value & VALUE_COUNTED);
    }
}

void stack_resume(Thread *thread, Frame frame) {
    sites_resolve(thread, &frame, false);
    stack_push(thread, &frame, FT_RESUME);
}

static bool log_exit(Thread *thread, uint32_t code) {
    return (log_min_ticks && log_retract(thread, cursor_read(thread), reading_of(clock_ticks()))) ||
           log_add(thread, code, NULL);
}

void stack_pop(Thread *thread, uint32_t code) {
    bool summary = in_summary_mode();
    uint64_t value = stack_top(thread)->value;
    if (summary)
        value_node(value)->count += value & VALUE_COUNTED;
    if (summary || !value_function(value) || !log_exit(thread, code)) {
        log_settle(thread);
        cursor_store(thread, cursor_read(thread) - CURSOR_FRAME);
    }
    if (summary)
        *thread->current = stack_top(thread)->value;
    if (thread->exit_depth > stack_depth(thread))
        thread->exit_depth = stack_depth(thread);
}

void stack_unwind_to(Thread *thread, uint32_t depth, FtLeave how) {
    while (stack_depth(thread) > depth)
        stack_pop(thread, ft_code(FT_LEAVE, how));
}
