#include "stack/stack.h"

#include <errno.h>

#include "record/pause.h"
#include "record/sink.h"
#include "stack/site_cache.h"
#include "stack/slow_call.h"
#include "stack/verdict.h"

bool stack_reset(Thread *thread, uintptr_t sp) {
    if (!thread->frames && !frames_grow(thread))
        return false;
    cursor_store(thread, (uint32_t)cursor_read(thread)); /* a tree's count goes on after a fork */
    *frames_at(thread, 0) = (Frame){.sp = sp + FRAME_BOTTOM_OFFSET, .traits.kind = FRAME_BOTTOM};
    return true;
}

void stack_set_bottom(Thread *thread, Verdict verdict) {
    frames_at(thread, 0)->verdict = verdict;
    frames_at(thread, 0)->path = table_hash(verdict.bits, 0);
}

static bool make_room(Thread *thread) {
    if (cursor_has_room(thread, cursor_read(thread)))
        return true;
    uint64_t since = pause_begin();
    bool grown = cursor_has_room(thread, cursor_read(thread)) || frames_grow(thread);
    if (!grown) {
        file_report_loss(ENOMEM);
        file_count_lost(2);
    }
    pause_end(thread, since);
    return grown;
}

void stack_push(Thread *thread, const Frame *frame, FtEventKind kind) {
    Frame renewed;
    while (make_room(thread) && !sink->push(thread, frame, kind)) {
        renewed = *frame;
        verdict_resolve(thread, &renewed, false);
        frame = &renewed;
    }
}

void stack_resume(Thread *thread, const Frame *frame) {
    Frame copy = *frame;
    verdict_resolve(thread, &copy, false);
    stack_push(thread, &copy, FT_RESUME);
}

void stack_pop(Thread *thread, uint32_t code) {
    const Frame *top = frames_top(thread);
    uint64_t timed_since = top->traits.is_timed ? top->entered_at : 0;
    sink->pop(thread, code);
    if (timed_since)
        slow_call_check(thread, timed_since);
    if (thread->repair.exit_depth > frames_depth(thread))
        thread->repair.exit_depth = frames_depth(thread);
}

void stack_unwind_to(Thread *thread, uint32_t depth, FtLeave how) {
    while (frames_depth(thread) > depth)
        stack_pop(thread, ft_code(FT_LEAVE, how));
}

void stack_note_guess(Thread *thread) {
    if (!site_cache_is_paused())
        sink->add_instant(thread, ft_code(FT_GUESS, 0));
}
