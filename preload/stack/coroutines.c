#include "stack/coroutines.h"

#include "base/lock.h"
#include "record/pause.h"
#include "stack/stack.h"

/* Of code without frames that calls a coroutine's outermost one. */
enum { ROOT_MARGIN = 1024 };

static uint64_t begin_change(void) {
    uint64_t since = pause_begin();
    lock_acquire();
    return since;
}

static void end_change(Thread *thread, uint64_t since) {
    lock_release();
    pause_end(thread, since);
}

static Level *top_level(Thread *thread) {
    uint32_t count = thread->repair.level_count;
    return count ? &thread->repair.levels[count - 1] : NULL;
}

static Parked frames_above(const Thread *thread, uint32_t depth, Departure from) {
    return (Parked){.frames = frames_at(thread, depth + 1),
                    .count = frames_depth(thread) - depth,
                    .departure = from};
}

/* ---- With the lock held ---- */

static void park_above(Thread *thread, uint32_t depth, Departure from, bool is_symmetric) {
    Parked parked = frames_above(thread, depth, from);
    parked.is_symmetric = is_symmetric;
    if (parked.count)
        parked_add(&parked);
    stack_unwind_to(thread, depth, FT_LEAVE_SUSPENDED);
}

/* Returns how the stack that is now on top was left. */
static Departure close_level(Thread *thread, Departure from) {
    Level level = *top_level(thread);
    park_above(thread, level.depth, from, level.is_symmetric);
    stack_unwind_to(thread, level.depth - 1, FT_LEAVE_SUSPENDED);
    thread->repair.level_count--;

    Departure outer = {.sp = level.outer_left_at};
    Parked *loan = parked_find_loan(level.outer_left_at, level.outer_ticket);
    if (loan) {
        outer = loan->departure;
        parked_take(loan);
        parked_free(loan);
    } else if (level.outer_ticket) { /* another thread has carried on with those frames */
        stack_unwind_to(thread, coroutines_floor(thread), FT_LEAVE_SUSPENDED);
        outer = top_level(thread) ? close_level(thread, outer) : (Departure){0};
    }
    return outer;
}

static void mark_symmetric_from(Thread *thread, uint32_t first) {
    for (uint32_t i = first; i < thread->repair.level_count; i++)
        thread->repair.levels[i].is_symmetric = true;
}

/* Passing over a level shows that none of those concerned is a generator. */
static void close_levels(Thread *thread, uint32_t kept, Departure from) {
    if (thread->repair.level_count > kept + 1)
        mark_symmetric_from(thread, kept ? kept - 1 : 0);
    while (thread->repair.level_count > kept)
        from = close_level(thread, from);
}

/* A switch that was not announced may have gone through a scheduler that has no frames of its own,
 * which is more common than one coroutine resuming another. */
static void open_level(Thread *thread, Departure from, uint64_t ceiling, bool is_symmetric) {
    if (thread->repair.level_count == MOST_LEVELS)
        mark_symmetric_from(thread, 0);
    bool is_guess =
        !from.sp && top_level(thread) && frames_depth(thread) > coroutines_floor(thread);
    if (!from.sp && top_level(thread))
        from = close_level(thread, from);
    for (; top_level(thread) && top_level(thread)->is_symmetric; is_symmetric = true)
        from = close_level(thread, from);
    if (is_guess)
        stack_note_guess(thread);

    Parked loan = frames_above(thread, coroutines_floor(thread), from);
    loan.lender = thread;
    if (!from.sp && loan.count)
        from.sp = (uintptr_t)frames_top(thread)->sp;
    uint32_t depth = frames_depth(thread) + 1;
    stack_resume(thread, &(Frame){.sp = ceiling, .traits.kind = FRAME_SWITCH});
    if (frames_depth(thread) == depth)
        thread->repair.levels[thread->repair.level_count++] =
            (Level){depth, is_symmetric, from.sp, loan.count ? parked_add(&loan) : 0};
}

/* ---- Anywhere ---- */

void coroutines_park_above(Thread *thread, uint32_t depth) {
    uint64_t since = begin_change();
    park_above(thread, depth, (Departure){0}, false);
    end_change(thread, since);
}

uint32_t coroutines_leave_to(Thread *thread, uint32_t depth, Departure from) {
    if (coroutines_floor(thread) > depth) {
        uint64_t since = begin_change();
        uint32_t kept = 0;
        while (thread->repair.levels[kept].depth <= depth)
            kept++;
        close_levels(thread, kept, from);
        end_change(thread, since);
    }
    for (uint32_t at = frames_depth(thread); at > depth; at--)
        if (frames_at(thread, at)->traits.is_far)
            coroutines_park_above(thread, at - 1);
    uint32_t dead = frames_depth(thread) > depth ? frames_depth(thread) - depth : 0;
    stack_unwind_to(thread, depth, FT_LEAVE_ABANDONED);
    return dead;
}

bool coroutines_return(Thread *thread, Departure from, uintptr_t target) {
    for (uint32_t kept = thread->repair.level_count; kept-- > 0;) {
        const Level *level = &thread->repair.levels[kept];
        if (level->outer_left_at != target)
            continue;
        uint64_t since = begin_change();
        bool is_ours = !level->outer_ticket || parked_find_loan(target, level->outer_ticket);
        if (is_ours)
            close_levels(thread, kept, from);
        end_change(thread, since);
        return is_ours;
    }
    return false;
}

void coroutines_start(Thread *thread, Departure from, uintptr_t target) {
    uint64_t since = begin_change();
    open_level(thread, from, target + ROOT_MARGIN, false);
    end_change(thread, since);
}

/* Frames that another thread has taken from this one must not be parents of themselves. */
static Departure drop_lost_levels(Thread *thread, Departure from) {
    for (uint32_t kept = 0; kept < thread->repair.level_count; kept++) {
        const Level *level = &thread->repair.levels[kept];
        if (level->outer_ticket && !parked_find_loan(level->outer_left_at, level->outer_ticket))
            while (thread->repair.level_count > kept)
                from = close_level(thread, from);
    }
    return from;
}

bool coroutines_resume(Thread *thread, Departure from, uintptr_t sp, Fit fit, void *arrival) {
    if (!parked_count)
        return false;
    uint64_t since = begin_change();
    Parked *nearest[2], *parked = NULL;
    uint32_t count = 0;
    parked_around(sp, nearest);
    for (size_t side = 0; side < COUNT_OF(nearest); side++) {
        bool is_candidate = nearest[side] && nearest[side]->lender != thread;
        uint32_t fitting = is_candidate ? fit(thread, nearest[side], arrival) : 0;
        if (fitting) {
            parked = nearest[side];
            count = fitting;
        }
    }
    if (count) {
        parked_take(parked);
        open_level(thread, drop_lost_levels(thread, from), parked->frames[0].sp + ROOT_MARGIN,
                   parked->is_symmetric);
        for (uint32_t i = 0; i < count; i++) {
            Frame frame = parked->frames[i];
            frame.traits.is_far = false; /* its level says so now */
            stack_resume(thread, &frame);
        }
        parked_free(parked);
    }
    end_change(thread, since);
    return count != 0;
}
