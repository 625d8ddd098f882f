#include "stack/repair.h"

#include <signal.h>

#include "stack/coroutines.h"
#include "stack/extent.h"
#include "stack/stack.h"

enum {
    NEAR = COROUTINES_NEAR,
    LARGE_GAP = 48 << 10,
    ROOT_REACH = 1 << 20,     /* of code without frames that calls a root */
    LARGEST_STACK = 64 << 20, /* that a thread's first call is taken to be on */
    MOST_STEPS = 48,          /* through such code, in search of a parent */
};

static const Departure unannounced;

static uint64_t distance(uint64_t left, uint64_t right) {
    return left > right ? left - right : right - left;
}

/* glibc puts a thread's own variables just above its stack. The first thread has nothing above. */
void repair_begin_thread(Thread *thread, uintptr_t sp) {
    uintptr_t variables = (uintptr_t)&active_thread;
    thread->repair.ceiling = variables - sp < LARGEST_STACK ? variables : UINTPTR_MAX;
}

static uint32_t handler_depth(const Thread *thread) {
    uint32_t depth = thread->repair.handler_depth;
    return depth <= frames_depth(thread) && frames_at(thread, depth)->traits.is_handler ? depth : 0;
}

bool repair_find_outer_top(const Thread *thread, uint32_t *depth) {
    uint32_t root = handler_depth(thread), floor = coroutines_floor(thread);
    root = root > floor ? root : floor;
    *depth = root ? root - 1 : 0;
    return root != 0;
}

/* ---- Entering ---- */

typedef struct {
    const Frame *frame;
    Extent extent;
} Arrival;

/* A function's own entry cannot be inlined in another that was called from the same place. */
static bool may_share_real_frame(const Frame *open, const Frame *new) {
    if (new->traits.kind == FRAME_PATCHED) /* a tail call */
        return open->traits.kind == FRAME_PATCHED && !open->traits.has_no_stub;
    return open->traits.kind == FRAME_PATCHED || !extent_is_entry_hook(new) ||
           open->function == new->function;
}

/* Goes up the machine's stack and down `frames`, which are on one stack, until they meet. Returns
 * how many of the frames are alive, or 0 if they do not meet. */
static uint32_t count_alive(Thread *thread, const Frame *frames, uint32_t count,
                            const Arrival *arrival) {
    Extent extent = arrival->extent, caller = extent;
    bool has_caller = count > 0 && extent_go_up(thread, &caller);
    for (int step = 0; count > 0 && step < MOST_STEPS;) {
        const Frame *open = frame_below_regions(&frames[count - 1], frames);
        if (open->traits.kind == FRAME_SWITCH || open->sp > (uint64_t)extent.sp + LARGEST_STACK)
            break;
        bool may_be_here = step > 0 || may_share_real_frame(open, arrival->frame);
        if ((may_be_here && extent_holds(thread, &extent, open)) ||
            (has_caller && extent_holds(thread, &caller, open)))
            return count;
        if (open->sp < (extent.base ? extent.base : extent.sp)) {
            count = (uint32_t)(open - frames);
        } else if (has_caller) {
            extent = caller;
            has_caller = extent_go_up(thread, &caller);
            step++;
        } else {
            break;
        }
    }
    return 0;
}

static uint32_t fit_as_caller(Thread *thread, const Parked *parked, void *arrival) {
    uint32_t count = count_alive(thread, parked->frames, parked->count, arrival);
    /* A new coroutine on the stack of a dropped one. */
    return count == 1 && parked->frames[0].site == ((const Arrival *)arrival)->frame->site ? 0
                                                                                           : count;
}

/* The depth of the new frame's parent, on any of the stacks that have open frames; or 0. */
static uint32_t find_parent(Thread *thread, const Arrival *arrival) {
    const Frame *frames = frames_at(thread, 1);
    uint32_t depth = count_alive(thread, frames, frames_depth(thread), arrival);
    if (!depth && handler_depth(thread))
        depth = count_alive(thread, frames, handler_depth(thread) - 1, arrival);
    for (uint32_t i = thread->repair.level_count; !depth && i-- > 0;)
        depth = count_alive(thread, frames, thread->repair.levels[i].depth - 1, arrival);
    return depth;
}

/* A frame that is entered again in the very same place must have ended. */
static void close_earlier_entry(Thread *thread, const Frame *frame) {
    for (uint32_t at = frames_depth(thread); frame_is_inlined_beside(frames_at(thread, at), frame);
         at--)
        if (frames_at(thread, at)->site == frame->site &&
            frames_at(thread, at)->function == frame->function) {
            stack_unwind_to(thread, at - 1, FT_LEAVE_ABANDONED);
            return;
        }
}

/* A jump has come into the top frame's host, but nothing tells into which of the inlined frames. */
static void doubt_inlined_top(Thread *thread) {
    Frame *top = frames_top(thread);
    if (top->traits.kind == FRAME_HOOKED && frame_is_inlined_beside(top - 1, top))
        top->traits.is_doubted = true;
}

static bool on_signal_stack(void) {
    stack_t stack = {0};
    SYSTEM_CALL(sigaltstack, NULL, &stack);
    return stack.ss_flags & SS_ONSTACK;
}

/* On the thread's own stack, a modest gap is only a large frame that is not traced, or a signal's.
 */
static bool may_be_another_stack(Thread *thread, uint64_t top_sp, Extent extent) {
    bool on_own_stack = frames_at(thread, 0)->sp - FRAME_BOTTOM_OFFSET - top_sp < ROOT_REACH &&
                        !coroutines_floor(thread);
    uint64_t widest = on_own_stack ? LARGE_GAP : NEAR;
    for (int step = 0; step < MOST_STEPS && extent.sp + widest < top_sp; step++)
        if (!extent_go_up(thread, &extent))
            break;
    return extent.sp + widest < top_sp && !on_signal_stack();
}

/* The frames below `base` are dead, unless this is another stack: so keep them, in case. */
static void give_up_frames_below(Thread *thread, uintptr_t base) {
    uint32_t depth = frames_depth(thread);
    while (frames_at(thread, depth)->sp < base)
        depth--;
    coroutines_leave_to(thread, depth + 1, unannounced);
    coroutines_park_above(thread, depth);
    if (depth > 0)
        stack_note_guess(thread);
}

/* The machine's stack does not lead to an open frame. So this is a signal handler or a new
 * coroutine, or code without unwind tables lies between. */
static void place_by_address(Thread *thread, Frame *frame, const Extent *extent) {
    uintptr_t base = extent->base;
    uint32_t depth = frames_depth(thread), floor = coroutines_floor(thread);
    uint64_t top_sp = frames_top(thread)->sp;
    if (depth > 0 && depth <= thread->repair.exit_depth) {
        /* A clean-up handler would have had a parent: this is a destructor, after the thread's
         * end. */
        coroutines_leave_to(thread, 0, unannounced);
    } else if (base <= top_sp) {
        frame->traits.is_far = depth > floor && may_be_another_stack(thread, top_sp, *extent);
    } else if (on_signal_stack()) {
        frame->traits.is_handler = true;
        thread->repair.handler_depth = depth + 1;
    } else if (floor && base > frames_at(thread, floor)->sp) {
        coroutines_leave_to(thread, floor - 1, unannounced);
        place_by_address(thread, frame, extent);
    } else if (!floor && base > thread->repair.ceiling) {
        coroutines_start(thread, unannounced, base);
    } else {
        give_up_frames_below(thread, base);
    }
}

static bool is_near_top(const Thread *thread, const Frame *frame) {
    const Frame *top = frames_top(thread);
    if (top->traits.kind == FRAME_BOTTOM)
        return distance(top->sp - FRAME_BOTTOM_OFFSET, frame->sp) < ROOT_REACH;
    return top->sp - frame->sp <= (top->traits.kind == FRAME_SWITCH ? LARGE_GAP : NEAR);
}

static bool is_of_unwinder(const Thread *thread, const Frame *frame) {
    return frame->traits.kind == FRAME_PATCHED && frame->sp >= thread->repair.unwinder_sp &&
           frame->sp < thread->repair.landing_sp;
}

/* The unwinder makes its last calls after it has written the landing's registers into its own
 * frame. A walk through that may pass over frames that the exception leaves open. */
static uint32_t keep_landing_frames(const Thread *thread, uint32_t parent) {
    while (parent < frames_depth(thread) &&
           frames_at(thread, parent + 1)->sp >= thread->repair.landing_sp)
        parent++;
    return parent;
}

bool repair_before_enter(Thread *thread, Frame *frame, uintptr_t fp) {
    if (frames_depth(thread) == 0 && !parked_count)
        return is_near_top(thread, frame);
    Arrival arrival = {frame, extent_of_call(thread, frame, fp)};
    uint32_t parent = find_parent(thread, &arrival);
    if (parent && is_of_unwinder(thread, frame))
        parent = keep_landing_frames(thread, parent);
    if (parent && coroutines_leave_to(thread, parent, unannounced))
        doubt_inlined_top(thread);
    if (!parent &&
        !coroutines_resume(thread, unannounced, (uintptr_t)frame->sp, fit_as_caller, &arrival))
        place_by_address(thread, frame, &arrival.extent);
    close_earlier_entry(thread, frame);
    if (frames_top(thread)->traits.is_doubted) {
        stack_note_guess(thread);
        return false;
    }
    return parent || (!frame->traits.is_far && is_near_top(thread, frame));
}

/* ---- Exiting ---- */

#define NO_FIT UINT64_MAX

/* How badly a frame fits an exit: 0 is perfectly, NO_FIT not at all. */
static uint64_t misfit(const Frame *open, const Frame *exit) {
    if (open->traits.kind != exit->traits.kind)
        return NO_FIT;
    if (exit->traits.kind == FRAME_PATCHED)
        return open->sp == exit->sp ? 0 : NO_FIT;
    /* An exit hook that is tail-called runs where the function's frame was. */
    bool tail_called = exit->site == exit->return_address;
    if (open->function != exit->function || (tail_called && open->sp >= exit->sp))
        return NO_FIT;
    return distance(open->sp, exit->sp);
}

typedef struct {
    const Frame *exit;
    uint64_t misfit; /* of the best frame so far */
} Search;

/* Returns the count up to the frame that fits best, or 0 if none beats those before. */
static uint32_t find_exiting(const Frame *frames, uint32_t count, Search *search) {
    uint32_t found = 0;
    for (; count > 0 && search->misfit > 0; count--) {
        const Frame *open = &frames[count - 1];
        uint64_t badness = misfit(open, search->exit);
        if (badness < search->misfit) {
            search->misfit = badness;
            found = count;
        }
        if (found && open->sp - search->exit->sp - search->misfit - 1 < LARGE_GAP)
            break; /* the rest of this stack is further still */
    }
    return found;
}

static uint32_t fit_as_exiting(Thread *thread, const Parked *parked, void *best) {
    (void)thread;
    Search search = *(Search *)best;
    uint32_t count = find_exiting(parked->frames, parked->count, &search);
    if (!count || search.misfit > (parked->lender ? LARGE_GAP : LARGEST_STACK))
        return 0;
    *(Search *)best = search;
    return count;
}

/* Its stack pointer has moved since the enter hook. An outer call of the function that is inlined
 * in the same host may then look like the better fit. */
static bool ends_top_frame(Thread *thread, const Frame *exit, uintptr_t fp) {
    const Frame *top = frames_top(thread);
    if (exit->traits.kind != FRAME_HOOKED || top->function != exit->function ||
        exit->site == exit->return_address || top->sp == exit->sp)
        return false;
    Extent extent = extent_of_call(thread, exit, fp);
    return extent_holds(thread, &extent, top);
}

bool repair_before_exit(Thread *thread, const Frame *exit, uintptr_t fp) {
    if (ends_top_frame(thread, exit, fp))
        return true;
    Search search = {exit, NO_FIT};
    uint32_t found = find_exiting(frames_at(thread, 1), frames_depth(thread), &search);
    if (search.misfit > 0 &&
        coroutines_resume(thread, unannounced, (uintptr_t)exit->sp, fit_as_exiting, &search))
        return true;
    if (found)
        coroutines_leave_to(thread, found, unannounced);
    else if (frames_depth(thread) > 0 && !is_of_unwinder(thread, exit)) /* a landing closed those */
        stack_note_guess(thread); /* its frame was lost, so its calls went to another */
    return found && frames_depth(thread) == found;
}
