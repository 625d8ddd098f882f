/* The two hooks of -finstrument-functions. Each has a fast path, built once for every Variant, that
 * takes no lock, makes no call and gives up at the first surprise; and a slow one that can do all.
 */
#include "clock.h"
#include "log.h"
#include "repair.h"
#include "sites.h"
#include "stack.h"

#define HOOK_PARAMETERS uintptr_t function, uintptr_t call_site, uintptr_t site, uintptr_t sp
#define HOOK_ARGUMENTS function, call_site, site, sp
#define HOOK EXPORTED __attribute__((aligned(64), section("ftrace_hooks")))
#define OUT_OF_LINE static __attribute__((noinline))

OUT_OF_LINE void enter_slowly(HOOK_PARAMETERS) {
    Thread *thread = thread_for_event(sp);
    if (!thread)
        return;
    Frame frame = {function, call_site, site, sp, 0};
    if (!sites_recall(thread, &frame))
        sites_resolve(thread, &frame, repair_before_enter(thread, &frame));
    stack_push(thread, &frame, FT_ENTER);
}

OUT_OF_LINE void exit_slowly(HOOK_PARAMETERS) {
    Thread *thread = thread_for_event(sp);
    if (thread && repair_before_exit(thread, &(Frame){function, call_site, site, sp, 0}))
        stack_pop(thread, FT_EXIT);
}

/* A handler came between the two steps, and may have used the frame's place or moved the stack. */
OUT_OF_LINE void rewrite_top(HOOK_PARAMETERS, uint64_t value) {
    *stack_top(own_thread) = (Frame){function, call_site, site, sp, value};
}

ALWAYS_INLINE bool has_sample(Variant variant, const Thread *thread) {
    return variant != VARIANT_PLAIN && UNLIKELY(*thread->watch != thread->seen);
}

ALWAYS_INLINE uint64_t now(Variant variant) {
    return variant == VARIANT_GENERAL ? clock_ticks() : clock_cycles();
}

ALWAYS_INLINE bool enter_quickly(Variant variant, HOOK_PARAMETERS) {
    Thread *thread = active_thread;
    if (UNLIKELY(!thread) || has_sample(variant, thread))
        return false;
    Cursor cursor = cursor_read(thread);
    if (UNLIKELY(!cursor.has_room))
        return false;
    uint64_t value =
        table_find(fork_wiped.sites, sites_tag(variant, cursor.top, function, site, sp));
    cursor.top[1] = (Frame){function, call_site, site, sp, value};

    if (variant == VARIANT_SUMMARY) {
        if (UNLIKELY(!value || !cursor_move(thread, &cursor, STATE_STAMP + STATE_FRAME)))
            return false;
        *thread->current = value;
        value_node(value)->count += value & VALUE_COUNTED;
        return true;
    }
    if (UNLIKELY(!value_function(value)))
        return value && *cursor.slot == cursor.empty &&
               cursor_move(thread, &cursor, STATE_STAMP + STATE_FRAME);
    if (UNLIKELY(!cursor_log(thread, &cursor, value_function(value), now(variant))))
        return false;
    if (UNLIKELY(!cursor_move(thread, &cursor, STATE_SLOT + STATE_FRAME)))
        rewrite_top(HOOK_ARGUMENTS, value);
    return true;
}

ALWAYS_INLINE bool exit_quickly(Variant variant, uintptr_t function, uintptr_t sp) {
    Thread *thread = active_thread;
    if (UNLIKELY(!thread) || has_sample(variant, thread))
        return false;
    Cursor cursor = cursor_read(thread);
    /* A tail-called hook runs higher up than the enter hook did, though not above the caller. */
    if (UNLIKELY(cursor.top->function != function || sp < cursor.top->sp || sp > cursor.top[-1].sp))
        return false;

    if (variant == VARIANT_SUMMARY) {
        __atomic_store_n(&thread->state, cursor.state - STATE_FRAME, __ATOMIC_RELAXED);
        *thread->current = cursor.top[-1].value;
        return true;
    }
    if (UNLIKELY(!value_function(cursor.top->value)))
        return *cursor.slot == cursor.empty && cursor_move(thread, &cursor, -STATE_FRAME);
    uint64_t ticks = now(variant);
    if (variant == VARIANT_GENERAL && log_min_ticks && log_retract(thread, &cursor, ticks))
        return true;
    if (UNLIKELY(!cursor_log(thread, &cursor, FT_EXIT, ticks)))
        return false;
    cursor_move(thread, &cursor, STATE_SLOT - STATE_FRAME);
    return true;
}

/* The general variant calls the clock, and so must save registers, which the others are spared. */
OUT_OF_LINE void enter_generally(HOOK_PARAMETERS) {
    if (fork_wiped.variant != VARIANT_GENERAL || !enter_quickly(VARIANT_GENERAL, HOOK_ARGUMENTS))
        enter_slowly(HOOK_ARGUMENTS);
}

OUT_OF_LINE void exit_generally(HOOK_PARAMETERS) {
    if (fork_wiped.variant != VARIANT_GENERAL || !exit_quickly(VARIANT_GENERAL, function, sp))
        exit_slowly(HOOK_ARGUMENTS);
}

HOOK void __cyg_profile_func_enter(void *this_function, void *caller) {
    uintptr_t function = (uintptr_t)this_function, call_site = (uintptr_t)caller;
    uintptr_t site = (uintptr_t)__builtin_return_address(0), sp = CALLER_STACK_POINTER();
    Variant variant = fork_wiped.variant;
    if (LIKELY(variant == VARIANT_PLAIN) ? enter_quickly(VARIANT_PLAIN, HOOK_ARGUMENTS)
        : variant == VARIANT_SUMMARY     ? enter_quickly(VARIANT_SUMMARY, HOOK_ARGUMENTS)
        : variant == VARIANT_SAMPLED     ? enter_quickly(VARIANT_SAMPLED, HOOK_ARGUMENTS)
                                         : false)
        return;
    enter_generally(HOOK_ARGUMENTS);
}

HOOK void __cyg_profile_func_exit(void *this_function, void *caller) {
    uintptr_t function = (uintptr_t)this_function, sp = CALLER_STACK_POINTER();
    Variant variant = fork_wiped.variant;
    if (LIKELY(variant == VARIANT_PLAIN) ? exit_quickly(VARIANT_PLAIN, function, sp)
        : variant == VARIANT_SUMMARY     ? exit_quickly(VARIANT_SUMMARY, function, sp)
        : variant == VARIANT_SAMPLED     ? exit_quickly(VARIANT_SAMPLED, function, sp)
                                         : false)
        return;
    exit_generally(function, (uintptr_t)caller, (uintptr_t)__builtin_return_address(0), sp);
}
