#include "sampling/trail.h"

#include "names/eh_frame.h"
#include "record/frames.h"
#include "record/patching.h"
#include "record/sink.h"
#include "stack/budget.h"
#include "stack/extent.h"

enum { WORD = sizeof(uintptr_t), MOST_STEPS = 2 * TRAIL_LENGTH };

static void add_return(Trail *trail, uintptr_t address) {
    if (address && trail->return_count < TRAIL_LENGTH)
        trail->returns[trail->return_count++] = address;
}

static bool add_if_dropped(Trail *trail, uintptr_t function) {
    uint32_t id = budget_dropped_id(function);
    if (id && trail->dropped_count < TRAIL_LENGTH)
        trail->dropped[trail->dropped_count++] = id;
    return id != 0;
}

/* On x86, a call from a frame that has hooks leaves its return address just below that frame. */
static void look_below_hooks(const Frame *top, const Moment *moment, Trail *trail) {
#if defined(__x86_64__) || defined(__i386__)
    enum { SAME_STACK = 16 * 1024 };
    if (moment->sp < top->sp && top->sp - moment->sp < SAME_STACK)
        add_return(trail, moment->read(moment, (uintptr_t)top->sp - WORD));
#else
    (void)top, (void)moment, (void)trail;
#endif
}

/* Where the frame at `at` ends, or 0. The first may be in a PLT, whose rules are not simple. */
static uintptr_t base_of(const Moment *at, EhRule rule, bool is_first) {
    uintptr_t from = eh_rule_origin(rule, at->sp, at->fp);
    if (rule.kind == EH_CFA_UNKNOWN)
        return is_first && rule.return_place == EH_RETURN_BELOW_CFA ? at->sp + WORD : 0;
    if (!from || rule.return_place != EH_RETURN_BELOW_CFA)
        return 0;
    uintptr_t address = from + (uintptr_t)rule.offset;
    return rule.kind == EH_CFA_SAVED ? at->read(at, address) : address;
}

static void unwind(Thread *thread, const Frame *top, Moment at, Trail *trail) {
    uintptr_t return_address = 0;
    for (int step = 0; step < MOST_STEPS; step++) {
        EhRule rule = extent_rule(thread, at.pc + (step == 0));
        uintptr_t base = base_of(&at, rule, step == 0);
        if (base > top->sp)
            return add_return(trail, return_address);
        EhFunction function;
        if (budget_calls && eh_frame_find_loaded(at.pc - (step > 0), &function) &&
            add_if_dropped(trail, function.start))
            add_return(trail, return_address);
        if (base <= at.sp || !(return_address = at.read(&at, base - WORD)))
            return;
        if (rule.fp_offset != EH_FP_UNCHANGED) {
            uintptr_t place =
                rule.fp_offset == EH_FP_ELSEWHERE ? at.fp : base + (uintptr_t)rule.fp_offset;
            /* In an epilogue, the tables still name the place that it has been taken from. */
            at.fp = place < at.sp ? at.fp : at.read(&at, place);
        }
        at.pc = return_address = patching_real_return(return_address);
        at.sp = base;
    }
}

void trail_follow(Thread *thread, const Moment *moment, Trail *trail) {
    trail->dropped_count = trail->return_count = 0;
    const Frame *bottom = frames_at(thread, 0), *top = frames_top(thread);
    if (frame_below_regions(top, bottom)->traits.kind == FRAME_PATCHED || (patcher && budget_calls))
        unwind(thread, top, *moment, trail);
    else
        look_below_hooks(top, moment, trail);
    /* Hooks go on calling, so the frames of those dropped functions are known. */
    for (int step = 0; step < MOST_STEPS && top > bottom && !sink->keeps(top->verdict); step++)
        add_if_dropped(trail, (top--)->function);
}
