/* The recorder, which every way in shares. It is told a Call, and knows nothing else of its caller.
 *
 * Its fast path is inlined into each way in, once for every Variant. It takes no lock, makes no
 * call and gives up at the first surprise. The slow path can do all. */
#ifndef PRELOAD_RECORDER_H
#define PRELOAD_RECORDER_H

#include "record/log.h"
#include "stack/budget.h"
#include "stack/schedule.h"
#include "stack/site_cache.h"
#include "stack/tally.h"

/* ---- The slow path ---- */

/* `fp` is the frame pointer that goes with the call's `sp`. */
void recorder_enter(FrameKind kind, const Call *call, uintptr_t fp);
void recorder_exit(FrameKind kind, const Call *call, uintptr_t fp);

/* What the fast path asks for with OUTCOME_UNFINISHED. */
void recorder_finish_enter(FrameKind kind, const Call *call, Verdict verdict);
void recorder_finish_exit(FrameKind kind);

/* ---- The fast path ---- */

typedef enum {
    OUTCOME_DONE,
    OUTCOME_MISSED,     /* nothing has happened: take the slow path */
    OUTCOME_UNFINISHED, /* it is recorded, but some rare work is left */
} Outcome;

/* Ask after reading the clock, or a context switch between the two would be recorded after the
 * event that it delayed. */
ALWAYS_INLINE bool recorder_must_collect(Variant variant, const Thread *thread) {
    if (variant == VARIANT_WATCHFUL_TREE && UNLIKELY(thread_has_kernel_pending(thread)))
        return true;
    return variant != VARIANT_PLAIN && UNLIKELY(thread_has_sample_pending(thread));
}

/* The call that is left out gets the straight path: beside a clock read, a jump counts for less. */
ALWAYS_INLINE bool recorder_logs(Variant variant, Verdict verdict) {
    return variant_logs_every_call(variant) ||
           (!variant_is_tree(variant) && UNLIKELY(verdict.log.function_id));
}

ALWAYS_INLINE Reading recorder_read_clock(Variant variant) {
    return variant == VARIANT_GENERAL ? reading_of(clock_ticks()) : clock_cycles();
}

ALWAYS_INLINE uint32_t recorder_function_id(Variant variant, Verdict verdict) {
    if (!variant_is_tree(variant))
        return verdict.log.function_id;
    return tree_verdict_is_counted(verdict.tree) ? tree_verdict_node(verdict.tree)->code : 0;
}

/* False if the fast path cannot go on. */
ALWAYS_INLINE bool recorder_begin(Variant variant, Thread **thread) {
    *thread = active_thread;
    return LIKELY(*thread) &&
           !(variant_is_watchful(variant) && UNLIKELY(schedule_wants_the_time())) &&
           !(variant_is_tree(variant) && recorder_must_collect(variant, *thread));
}

/* `frame` has no verdict yet, and is given the one that was found. */
ALWAYS_INLINE Outcome recorder_try_enter(Variant variant, Thread *thread, Cursor cursor,
                                         Frame *frame) {
    if (UNLIKELY(!cursor_has_room(thread, cursor) ||
                 (!variant_is_tree(variant) && !cursor_is_settled(thread, cursor))))
        return OUTCOME_MISSED;
    Frame *top = cursor_top(thread, cursor);
    Verdict verdict = frame->verdict = site_cache_find(variant, top, frame);
    if (UNLIKELY(!verdict.bits))
        return OUTCOME_MISSED;
    cursor_write_frame(top, frame); /* after the lookup, whose loads would wait for these stores */
    top[1].verdict = verdict;
    cursor = cursor_afresh(cursor); /* or registers run out */

    if (variant_is_tree(variant) && LIKELY(tree_verdict_is_counted(verdict.tree))) {
        top[1].path = frame_path(top, frame->function);
        if (!cursor_open_in_tree(thread, cursor))
            return OUTCOME_MISSED;
        *thread->current = verdict.tree.tagged_node;
    } else if (variant_is_tree(variant)) {
        top[1].path = top->path;
        if (!cursor_open_in_tree(thread, cursor))
            return OUTCOME_MISSED;
        return UNLIKELY(tally_count(thread)) ? OUTCOME_UNFINISHED : OUTCOME_DONE;
    } else if (recorder_logs(variant, verdict)) {
        Reading now = recorder_read_clock(variant);
        if (recorder_must_collect(variant, thread) ||
            UNLIKELY(!cursor_log(thread, cursor, verdict.log.function_id, now)))
            return OUTCOME_MISSED;
        cursor_store(thread, cursor + CURSOR_SLOT + CURSOR_FRAME);
    } else {
        cursor_store(thread, cursor + CURSOR_FRAME);
        if (UNLIKELY(tally_count(thread)))
            return OUTCOME_UNFINISHED;
    }
    if (variant_is_watchful(variant) &&
        budget_count(thread, recorder_function_id(variant, verdict)))
        return OUTCOME_UNFINISHED;
    bool is_kept = variant_logs_every_call(variant) || variant_is_tree(variant) ||
                   cursor_kept_frame(thread, cursor, frame->sp);
    return LIKELY(is_kept) ? OUTCOME_DONE : OUTCOME_UNFINISHED;
}

/* Closes the top frame, which the way in has found to be the right one. */
ALWAYS_INLINE Outcome recorder_try_exit(Variant variant, Thread *thread, Cursor cursor) {
    const Frame *top = cursor_top(thread, cursor);
    if (variant_is_tree(variant)) {
        /* Not on entry, where the node's address is still on its way from memory: a CPU that does
         * not speculate past stores would hold up every later load for it. */
        tree_verdict_node(top->verdict.tree)->count += tree_verdict_is_counted(top->verdict.tree);
        cursor_store(thread, cursor - CURSOR_FRAME);
        *thread->current = top[-1].verdict.tree.tagged_node;
    } else if (variant == VARIANT_GENERAL && UNLIKELY(top->traits.is_timed)) {
        return OUTCOME_MISSED;
    } else if (recorder_logs(variant, top->verdict)) {
        Reading now = recorder_read_clock(variant);
        if (recorder_must_collect(variant, thread))
            return OUTCOME_MISSED;
        if (variant == VARIANT_GENERAL && log_min_ticks && log_retract(thread, cursor, now))
            return UNLIKELY(tally_count(thread)) ? OUTCOME_UNFINISHED : OUTCOME_DONE;
        if (UNLIKELY(!cursor_log(thread, cursor, FT_EXIT, now)))
            return OUTCOME_MISSED;
        cursor_store(thread, cursor + CURSOR_SLOT - CURSOR_FRAME);
    } else if (LIKELY(cursor_is_settled(thread, cursor))) {
        cursor_store(thread, cursor - CURSOR_FRAME);
    } else {
        return OUTCOME_MISSED;
    }
    return OUTCOME_DONE;
}

#endif
