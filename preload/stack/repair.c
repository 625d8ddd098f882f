#include "stack/repair.h"

#include <signal.h>

#include "stack/parked.h"
#include "stack/stack.h"

enum {
    WORD = sizeof(uintptr_t),
    SMALLEST_PAGE = 4096,
    NEAR = 4096, /* frames further apart than this may be on different stacks */
    LARGE_GAP = 48 << 10,
    LARGEST_FRAME = 16 << 20, /* how far to look for a return address */
    SPILL_REACH = 1024,       /* a copy of a return address may lie this far below the real one */
    LARGEST_FUNCTION = 1 << 16,
    LONGEST_PROLOGUE = 64, /* an enter hook this early in its own function is not inlined */
    ROOT_REACH = 1 << 20,  /* of uninstrumented code that calls a root */
};

static uint64_t distance(uint64_t left, uint64_t right) {
    return left > right ? left - right : right - left;
}

/* `depth` if the frame there is still the one that was given `flag`, or 0. */
static uint32_t flagged(const Thread *thread, uint32_t depth, uint64_t flag) {
    return depth <= stack_depth(thread) && (stack_frame(thread, depth)->site & flag) ? depth : 0;
}

static uint32_t coroutine_root(const Thread *thread) {
    return flagged(thread, thread->coroutine_root, FRAME_COROUTINE);
}

/* The depth at which the innermost stack begins, if that is not the thread's own. */
static uint32_t foreign_root(const Thread *thread) {
    uint32_t handler = flagged(thread, thread->handler_root, FRAME_HANDLER);
    return handler > coroutine_root(thread) ? handler : coroutine_root(thread);
}

/* ---- Leaving frames, and coming back to them ---- */

static void park_from(Thread *thread, uint32_t first) {
    uint64_t since = thread_pause();
    lock_acquire();
    parked_add(stack_frame(thread, first), stack_depth(thread) - first + 1);
    lock_release();
    thread_resume(thread, since);
    stack_unwind_to(thread, first - 1, FT_LEAVE_SUSPENDED);
}

/* Closes the frames above `depth`. Those that may be on another stack may be merely suspended. */
static void leave_to(Thread *thread, uint32_t depth) {
    for (uint32_t at = stack_depth(thread); at > depth; at--)
        if (stack_frame(thread, at)->site & (FRAME_FAR | FRAME_COROUTINE))
            park_from(thread, at);
    stack_unwind_to(thread, depth, FT_LEAVE_ABANDONED);
}

static void leave_coroutine(Thread *thread) {
    uint32_t root = coroutine_root(thread);
    if (root)
        park_from(thread, root);
}

/* How badly a frame fits a hook: 0 is perfectly, NO_FIT not at all. */
typedef uint64_t (*Misfit)(const Frame *candidate, const Frame *hook);
#define NO_FIT UINT64_MAX

/* Puts a parked coroutine back on the stack, up to the frame that fits `hook`, if there is one that
 * fits better than `best`. Its frames go on top of the thread's own. */
static bool resume_parked(Thread *thread, const Frame *hook, uintptr_t sp, Misfit misfit,
                          uint64_t best, uintptr_t switch_target) {
    if (!parked_count || best == 0)
        return false;
    uint64_t since = thread_pause();
    lock_acquire();
    Parked *nearest[2], *chosen = NULL;
    uint32_t count = 0;
    parked_around(sp, nearest);
    for (size_t side = 0; side < COUNT_OF(nearest); side++)
        for (uint32_t i = nearest[side] ? nearest[side]->count : 0; i > 0; i--) {
            uint64_t badness = misfit(&nearest[side]->frames[i - 1], hook);
            /* Frames below an announced target are those of a dropped coroutine on the
             * same stack. */
            if (badness < best && nearest[side]->frames[0].sp >= switch_target) {
                best = badness;
                chosen = nearest[side];
                count = i;
            }
        }
    if (chosen) {
        Parked taken = parked_take(chosen);
        leave_coroutine(thread);
        thread->coroutine_root = stack_depth(thread) + 1;
        taken.frames[0].site |= FRAME_COROUTINE;
        for (uint32_t i = 0; i < count; i++)
            stack_resume(thread, taken.frames[i]);
        parked_free(taken);
    }
    lock_release();
    thread_resume(thread, since);
    return chosen != NULL;
}

/* ---- Entering ---- */

static bool holds_call_site(uint64_t address, const Frame *frame) {
    /* The top bits of a saved return address may be a signature. */
    uint64_t difference = *(const uintptr_t *)(uintptr_t)address ^ frame->call_site;
    return difference << 16 == 0;
}

/* Where the new frame keeps its return address: the end of the frame on x86, within it elsewhere.
 * It may be nowhere: in a C++ coroutine, clang goes on passing that of the first call. */
static uintptr_t find_return_slot(const Frame *frame) {
    uintptr_t sp = (uintptr_t)frame->sp;
    for (uintptr_t slot = sp; frame->call_site && slot - sp < LARGEST_FRAME; slot += WORD) {
        if (slot % SMALLEST_PAGE == 0 && !system_is_readable(slot))
            break;
        if (holds_call_site(slot, frame))
            return slot;
    }
    return sp;
}

static bool is_inlined_in(const Frame *host, const Frame *frame) {
    return host->sp == frame->sp && host->call_site == frame->call_site;
}

/* A frame that is entered again in the very same place must have ended. */
static void close_earlier_entry(Thread *thread, const Frame *frame) {
    for (uint32_t at = stack_depth(thread); is_inlined_in(stack_frame(thread, at), frame); at--)
        if ((stack_frame(thread, at)->site & ~FRAME_SETJMP) == frame->site &&
            stack_frame(thread, at)->function == frame->function) {
            stack_unwind_to(thread, at - 1, FT_LEAVE_ABANDONED);
            return;
        }
}

/* A dead frame may have been on a stack that is gone. */
static bool is_readable_beside(uint64_t address, uintptr_t readable) {
    return address / SMALLEST_PAGE == readable / SMALLEST_PAGE ||
           system_is_readable((uintptr_t)address);
}

/* The frame at or below `from` that made this call directly, or that it is inlined in; or 0. */
static uint32_t find_caller(const Thread *thread, uint32_t from, const Frame *frame,
                            uintptr_t slot) {
    for (uint32_t at = from; at > 0; at--) {
        const Frame *candidate = stack_frame(thread, at);
        if (candidate->sp > slot + SPILL_REACH)
            break;
        if (is_inlined_in(candidate, frame) || candidate->sp == slot + WORD)
            return at;
        /* What was found may be a copy. But in a recursion, a real slot higher up looks
         * the same. */
        bool recursion = at < stack_depth(thread) && candidate[1].call_site == frame->call_site;
        if (candidate->sp > slot && !recursion &&
            distance(frame_site(candidate), frame->call_site) < LARGEST_FUNCTION &&
            is_readable_beside(candidate->sp - WORD, slot) &&
            holds_call_site(candidate->sp - WORD, frame))
            return at;
    }
    return 0;
}

/* Here `hook->value` is the return slot. */
static uint64_t misfit_as_caller(const Frame *candidate, const Frame *hook) {
    if (is_inlined_in(candidate, hook))
        return frame_site(hook) - hook->function < LONGEST_PROLOGUE ? NO_FIT : 0;
    bool fits = candidate->sp > hook->value && candidate->sp <= hook->value + SPILL_REACH &&
                distance(frame_site(candidate), hook->call_site) < LARGEST_FUNCTION;
    return fits ? candidate->sp - hook->value : NO_FIT;
}

static bool on_signal_stack(void) {
    stack_t stack = {0};
    SYSTEM_CALL(sigaltstack, NULL, &stack);
    return stack.ss_flags & SS_ONSTACK;
}

/* On the thread's own stack, a modest gap is only a large frame that has no hooks, or an alloca. */
static bool may_be_another_stack(const Thread *thread, uint64_t top_sp, uintptr_t slot) {
    bool on_own_stack = stack_frame(thread, 0)->sp - FRAME_BOTTOM_OFFSET - top_sp < ROOT_REACH &&
                        !coroutine_root(thread);
    return top_sp - slot > (on_own_stack ? LARGE_GAP : NEAR) && !on_signal_stack();
}

/* No known frame made this call. So uninstrumented code did, or one whose stack pointer has moved;
 * or it is a signal handler, or a new coroutine. */
static void place_stranger(Thread *thread, Frame *frame, uintptr_t slot, bool switching) {
    uint32_t depth = stack_depth(thread);
    uint64_t top_sp = stack_top(thread)->sp;
    if (depth > 0 && depth <= thread->exit_depth) {
        /* A clean-up handler would have had a caller: this is a destructor, after the
         * thread's end. */
        stack_unwind_to(thread, 0, FT_LEAVE_ABANDONED);
        thread->exit_depth = 0;
    } else if (switching && distance(top_sp, slot) > NEAR) {
        frame->site |= FRAME_COROUTINE;
        thread->coroutine_root = depth + 1;
    } else if (slot < top_sp) {
        if (depth > 0 && may_be_another_stack(thread, top_sp, slot))
            frame->site |= FRAME_FAR;
    } else if (on_signal_stack()) {
        frame->site |= FRAME_HANDLER;
        thread->handler_root = depth + 1;
    } else if (coroutine_root(thread) && slot >= stack_frame(thread, coroutine_root(thread))->sp) {
        leave_coroutine(thread);
        place_stranger(thread, frame, slot, false);
    } else {
        /* The frames below it are dead, unless this is another stack: keep them, in case. */
        while (stack_frame(thread, depth)->sp <= slot)
            depth--;
        leave_to(thread, depth + 1);
        if (stack_depth(thread) > depth)
            park_from(thread, depth + 1);
    }
}

static bool is_near_top(const Thread *thread, const Frame *frame) {
    uint64_t top_sp = stack_top(thread)->sp;
    if (stack_depth(thread) == 0)
        return distance(top_sp - FRAME_BOTTOM_OFFSET, frame->sp) < ROOT_REACH;
    return top_sp - frame->sp <= NEAR;
}

bool repair_before_enter(Thread *thread, Frame *frame) {
    uintptr_t switch_target = thread->switch_target;
    bool switching = switch_target != 0;
    thread->switch_target = 0;
    const Frame *top = stack_top(thread);
    if (top->call_site == frame->call_site && !switching && frame->sp <= top->sp) {
        close_earlier_entry(thread, frame); /* otherwise inlined, or a recursion */
        return is_near_top(thread, frame);
    }
    uintptr_t slot = find_return_slot(frame);
    uint32_t caller = find_caller(thread, stack_depth(thread), frame, slot);
    if (!caller && foreign_root(thread))
        caller = find_caller(thread, foreign_root(thread) - 1, frame, slot);
    frame->value = slot;

    if (caller)
        leave_to(thread, caller);
    else if (top->call_site == frame->call_site && frame->sp - top->sp < SPILL_REACH)
        return false; /* inlined, after the host has dropped the arguments of a call */
    else if (!resume_parked(thread, frame, slot, misfit_as_caller, NO_FIT, switch_target))
        place_stranger(thread, frame, slot, switching);
    close_earlier_entry(thread, frame);
    return caller || (!(frame->site & FRAME_FLAGS) && is_near_top(thread, frame));
}

/* ---- Exiting ---- */

static uint64_t misfit_as_exiting(const Frame *candidate, const Frame *exit) {
    /* An exit hook that is tail-called runs where the function's frame was. */
    bool tail_called = exit->site == exit->call_site;
    if (candidate->function != exit->function || (tail_called && candidate->sp >= exit->sp))
        return NO_FIT;
    return distance(candidate->sp, exit->sp);
}

bool repair_before_exit(Thread *thread, const Frame *exit) {
    thread->switch_target = 0;
    uint32_t found = 0, own_top = foreign_root(thread);
    uint64_t best = NO_FIT;
    for (uint32_t at = stack_depth(thread); at > 0 && best > 0; at--) {
        const Frame *candidate = stack_frame(thread, at);
        uint64_t badness = misfit_as_exiting(candidate, exit);
        if (badness < best) {
            best = badness;
            found = at;
        }
        if (candidate->sp > exit->sp && candidate->sp - exit->sp > best &&
            (!own_top || at < own_top))
            break; /* the rest are further still */
    }
    if (resume_parked(thread, exit, (uintptr_t)exit->sp, misfit_as_exiting, best, 0))
        return true;
    if (found)
        leave_to(thread, found);
    return found != 0;
}

/* ---- Announced jumps ---- */

uint32_t repair_unwind(Thread *thread, uintptr_t sp, uintptr_t target) {
    uint32_t before = stack_depth(thread);
    bool left_coroutine = false;
    for (uint32_t root; (root = foreign_root(thread));) {
        if (sp <= target && target <= stack_frame(thread, root)->sp + SPILL_REACH)
            break;
        left_coroutine |= root == coroutine_root(thread);
        leave_to(thread, root - 1);
        sp = 0;
    }
    uint32_t depth = stack_depth(thread);
    while (stack_frame(thread, depth)->sp < target)
        depth--;
    /* A jump that lands in no known frame may be a switch to another stack: the next hook will
     * tell. */
    bool exact = stack_frame(thread, depth)->sp == target;
    bool far = depth < stack_depth(thread) && target - stack_frame(thread, depth + 1)->sp > NEAR;
    if (exact || !(far || left_coroutine))
        leave_to(thread, depth);
    return before - stack_depth(thread);
}

/* NULL if there is no memory. */
static JumpPoint *jump_point(Thread *thread, uintptr_t sp) {
    enum { JUMP_POINTS = 1021 };
    if (!thread->jump_points) {
        uint64_t since = thread_pause();
        thread->jump_points = arena_allocate(JUMP_POINTS * sizeof(JumpPoint));
        thread_resume(thread, since);
    }
    return thread->jump_points ? &thread->jump_points[sp / WORD % JUMP_POINTS] : NULL;
}

void repair_setjmp(Thread *thread, uintptr_t sp) {
    JumpPoint *point = jump_point(thread, sp);
    Frame *top = stack_top(thread);
    top->site |= FRAME_SETJMP;
    if (point)
        *point = (JumpPoint){sp, top->sp, frame_site(top)};
}

/* Fails if the point has been overwritten since, or its frame is in a suspended coroutine. */
static bool return_to_jump_point(Thread *thread, uintptr_t target) {
    const JumpPoint *point = jump_point(thread, target);
    for (uint32_t at = stack_depth(thread); at > 0 && point && point->sp == target; at--) {
        const Frame *frame = stack_frame(thread, at);
        if (frame->sp == point->top_sp && frame_site(frame) == point->top_site) {
            leave_to(thread, at);
            return true;
        }
    }
    return false;
}

/* Below the frames that are inlined at `target`. After an alloca their host has another stack
 * pointer, and only its setjmp tells it from the caller in a recursion. */
static uint32_t depth_of_host(const Thread *thread, uintptr_t target) {
    uint32_t depth = stack_depth(thread);
    for (const Frame *frame = stack_top(thread); frame->sp == target; frame--, depth--) {
        bool moved = frame->call_site == frame[-1].call_site && (frame[-1].site & FRAME_SETJMP) &&
                     !(frame->site & FRAME_SETJMP);
        if ((frame[-1].sp != target && !moved) || (frame->site & FRAME_REGION))
            break;
    }
    return depth;
}

void repair_longjmp(Thread *thread, uintptr_t sp, uintptr_t target) {
    if (return_to_jump_point(thread, target))
        return;
    repair_unwind(thread, sp, target);
    stack_unwind_to(thread, depth_of_host(thread, target), FT_LEAVE_ABANDONED);
}

void repair_switch(Thread *thread, uintptr_t sp, uintptr_t target, bool saved) {
    uint32_t depth = stack_depth(thread);
    while (!saved && stack_frame(thread, depth)->sp < target)
        depth--;
    if (!saved && stack_frame(thread, depth)->sp == target && depth >= coroutine_root(thread)) {
        repair_longjmp(thread, sp, target);
    } else {
        leave_coroutine(thread);
        thread->switch_target = target;
    }
}
