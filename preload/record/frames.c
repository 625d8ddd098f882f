#include "record/frames.h"

#include "base/arena.h"
#include "record/sink.h"

enum { FIRST_FRAMES = 64, GROWTH = 8 };

bool frames_grow(Thread *thread) {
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

void frames_write_above(const Thread *thread, Cursor cursor, const Frame *frame) {
    Frame *top = cursor_top(thread, cursor);
    cursor_write_frame(top, frame);
    top[1].verdict = frame->verdict;
    top[1].entered_at = frame->entered_at;
    top[1].path = sink->keeps(frame->verdict) ? frame_path(top, frame->function) : top->path;
}

void frames_rewrite_top(const Thread *thread, const Frame *frame) {
    Cursor before = cursor_read(thread) - CURSOR_FRAME;
    const Frame *top = frames_top(thread);
    /* A second handler may have closed what the first left there. */
    bool is_callers = frames_depth(thread) == 0 ||
                      (sink->keeps(top->verdict) && top->verdict.bits != frame->verdict.bits);
    if (!is_callers && !cursor_kept_frame(thread, before, frame->sp))
        frames_write_above(thread, before, frame);
}

bool frames_push(Thread *thread, const Frame *frame) {
    Cursor cursor = cursor_read(thread);
    if (frames_verdict_is_stale(thread, frame))
        return false;
    frames_write_above(thread, cursor, frame);
    cursor_store(thread, cursor + CURSOR_FRAME);
    frames_rewrite_top(thread, frame);
    return true;
}

bool frames_push_in_tree(Thread *thread, const Frame *frame) {
    for (;;) {
        Cursor cursor = cursor_read(thread);
        if (frames_verdict_is_stale(thread, frame))
            return false;
        frames_write_above(thread, cursor, frame);
        if (cursor_open_in_tree(thread, cursor))
            return true;
        if ((uint32_t)cursor == UINT32_MAX)
            swap_if(&thread->cursor, cursor, cursor - UINT32_MAX);
    }
}

void frames_pop(Thread *thread) {
    cursor_store(thread, cursor_read(thread) - CURSOR_FRAME);
}
