#include "stack/jumps.h"

#include "base/arena.h"
#include "record/pause.h"
#include "stack/coroutines.h"
#include "stack/extent.h"
#include "stack/repair.h"
#include "stack/stack.h"

enum { HANDLER_MARGIN = 1024 };

bool jumps_unwind(Thread *thread, uintptr_t sp, uintptr_t target, bool is_one_stack) {
    bool left_coroutine = false;
    for (uint32_t outer; repair_find_outer_top(thread, &outer);) {
        const Frame *root = frames_at(thread, outer + 1);
        if (sp <= target && target <= root->sp + (root->traits.is_handler ? HANDLER_MARGIN : 0))
            break;
        left_coroutine |= root->traits.kind == FRAME_SWITCH;
        coroutines_leave_to(thread, outer, (Departure){.sp = sp});
        sp = 0;
    }
    uint32_t depth = frames_depth(thread);
    bool has_hooks = false;
    for (; depth > 0 && frames_at(thread, depth)->sp + HOOK_ARGUMENTS < target; depth--)
        has_hooks |= frames_at(thread, depth)->traits.kind == FRAME_HOOKED;
    /* A jump that lands in no known frame may be a switch to another stack: the next call will
     * tell. */
    bool exact = frames_at(thread, depth)->sp <= target;
    bool far =
        depth < frames_depth(thread) && target - frames_at(thread, depth + 1)->sp > COROUTINES_NEAR;
    bool is_sure = exact || (is_one_stack && frames_top(thread)->sp >= sp);
    if (!is_sure && (far || left_coroutine))
        return false;
    coroutines_leave_to(thread, depth, (Departure){0});
    return has_hooks;
}

/* NULL if there is no memory. */
static JumpPoint *point_for(Thread *thread, uintptr_t sp) {
    enum { JUMP_POINTS = 1021 };
    JumpPoint **points = &thread->repair.jump_points;
    if (!*points) {
        uint64_t since = pause_begin();
        *points = arena_allocate(JUMP_POINTS * sizeof(JumpPoint));
        pause_end(thread, since);
    }
    return *points ? &(*points)[sp / sizeof sp % JUMP_POINTS] : NULL;
}

void jumps_set_point(Thread *thread, uintptr_t sp) {
    JumpPoint *point = point_for(thread, sp);
    Frame *top = frames_top(thread);
    top->traits.saw_setjmp = true;
    if (point)
        *point = (JumpPoint){sp, top->sp, top->site};
}

/* How many of the frames there are up to the one that set the point at `target`. 0 if it is not
 * among them, or the point has been overwritten since. */
static uint32_t count_up_to_point(Thread *thread, const Frame *frames, uint32_t count,
                                  uintptr_t target) {
    const JumpPoint *point = thread->repair.jump_points ? point_for(thread, target) : NULL;
    if (!point || point->sp != target)
        return 0;
    while (count > 0 &&
           (frames[count - 1].sp != point->top_sp || frames[count - 1].site != point->top_site))
        count--;
    return count;
}

static bool return_to_point(Thread *thread, Departure from, uintptr_t target) {
    uint32_t depth = count_up_to_point(thread, frames_at(thread, 1), frames_depth(thread), target);
    if (depth)
        coroutines_leave_to(thread, depth, from);
    return depth != 0;
}

static uint32_t fit_as_target(Thread *thread, const Parked *parked, void *arrival) {
    const Departure *to = arrival, *left = &parked->departure;
    if (to->sp == left->sp) {
        /* Coroutines that copy one stack out and back are parked in each other's place. */
        if (to->context && left->context && to->context != left->context)
            stack_note_guess(thread);
        return parked->count;
    }
    uint32_t count = count_up_to_point(thread, parked->frames, parked->count, to->sp);
    if (count || left->context || parked->lender)
        return count;
    for (count = parked->count; count > 0 && parked->frames[count - 1].sp < to->sp;)
        count--;
    return left->sp && left->sp <= to->sp ? count : 0;
}

/* Below the frames that are inlined at `target`. After an alloca their host has another stack
 * pointer, and only its setjmp tells it from the caller in a recursion. */
static uint32_t depth_of_host(const Thread *thread, uintptr_t target) {
    uint32_t depth = frames_depth(thread);
    for (const Frame *frame = frames_top(thread); frame->sp == target; frame--, depth--) {
        bool moved = frame->return_address == frame[-1].return_address &&
                     frame[-1].traits.saw_setjmp && !frame->traits.saw_setjmp;
        if ((frame[-1].sp != target && !moved) || frame->traits.kind != FRAME_HOOKED)
            break;
    }
    return depth;
}

static bool go_to_known_place(Thread *thread, Departure from, Departure to) {
    return coroutines_return(thread, from, to.sp) || return_to_point(thread, from, to.sp) ||
           coroutines_resume(thread, from, to.sp, fit_as_target, &to);
}

static void unwind_to_host(Thread *thread, uintptr_t sp, uintptr_t target) {
    jumps_unwind(thread, sp, target, false);
    stack_unwind_to(thread, depth_of_host(thread, target), FT_LEAVE_ABANDONED);
}

void jumps_longjmp(Thread *thread, uintptr_t sp, uintptr_t target) {
    Departure from = {.sp = sp}, to = {.sp = target};
    if (!return_to_point(thread, from, target) && !go_to_known_place(thread, from, to))
        unwind_to_host(thread, sp, target);
}

static bool is_open_at(const Thread *thread, uintptr_t target) {
    uint32_t depth = frames_depth(thread);
    while (depth > coroutines_floor(thread) && frames_at(thread, depth)->sp < target)
        depth--;
    return frames_at(thread, depth)->sp == target;
}

void jumps_switch(Thread *thread, Departure from, Departure to) {
    if (from.context == to.context || go_to_known_place(thread, from, to))
        return;
    if (!from.context && is_open_at(thread, to.sp))
        unwind_to_host(thread, from.sp, to.sp);
    else
        coroutines_start(thread, from, to.sp);
}
