#include "entry/recorder.h"

#include "base/fork_wiped.h"
#include "life/threads.h"
#include "record/sink.h"
#include "stack/repair.h"
#include "stack/stack.h"
#include "stack/verdict.h"

/* A patched function that is entered by a jump shares its caller's return. */
static void count_tail_calls(const Frame *parent, Frame *frame) {
    if (frame->traits.kind == FRAME_PATCHED && parent->traits.kind == FRAME_PATCHED &&
        parent->sp == frame->sp)
        frame->traits.tail_calls = parent->traits.tail_calls + 1;
}

void recorder_enter(FrameKind kind, const Call *call, uintptr_t fp) {
    Thread *thread = thread_for_event(call->sp);
    if (!thread)
        return;
    Frame frame = frame_of(kind, call);
    verdict_begin(thread, &frame);
    frame.verdict = site_cache_find(fork_wiped.variant, frames_top(thread), &frame);
    if (!frame.verdict.bits)
        verdict_resolve(thread, &frame, repair_before_enter(thread, &frame, fp));
    count_tail_calls(frames_top(thread), &frame);
    stack_push(thread, &frame, FT_ENTER);
    Variant kind_of_verdict = sink->times_by_sampling ? VARIANT_TREE : VARIANT_GENERAL;
    if (budget_count(thread, recorder_function_id(kind_of_verdict, frame.verdict)))
        budget_review(thread);
}

void recorder_exit(FrameKind kind, const Call *call, uintptr_t fp) {
    Thread *thread = thread_for_event(call->sp);
    Frame frame = frame_of(kind, call);
    if (!thread || !repair_before_exit(thread, &frame, fp))
        return;
    for (unsigned count = frames_top(thread)->traits.tail_calls + 1; count > 0; count--)
        stack_pop(thread, FT_EXIT);
}

static void tally_if_due(FrameKind kind, bool was_dropped) {
    Thread *thread = active_thread;
    FtEntry entry = kind == FRAME_PATCHED ? FT_ENTRY_PATCHED : FT_ENTRY_HOOKED;
    if (thread && thread->tally_countdown < 0 && thread == own_thread() &&
        (thread = thread_for_event(0)))
        tally_record(thread, entry + was_dropped);
}

void recorder_finish_enter(FrameKind kind, const Call *call, Verdict verdict) {
    Frame frame = frame_of(kind, call);
    frame.verdict = verdict;
    if (own_thread() && !section_depth()) {
        count_tail_calls(frames_top(own_thread()) - 1, &frame);
        frames_rewrite_top(own_thread(), &frame);
    }
    if (!sink->keeps(verdict))
        tally_if_due(kind, true);
    Thread *thread = active_thread;
    if (thread && thread->review_countdown < 0 && thread == own_thread() &&
        (thread = thread_for_event(0)))
        budget_review(thread);
}

void recorder_finish_exit(FrameKind kind) {
    tally_if_due(kind, false);
}
