/* The two hooks of -finstrument-functions. Each has a fast path, built once for every Variant, that
 * takes no lock, makes no call and gives up at the first surprise; and a slow one that can
 * do all. */
#include "base/clock.h"
#include "record/log.h"
#include "sampling/sampler.h"
#include "stack/repair.h"
#include "stack/sites.h"
#include "stack/stack.h"

/* Every HOOK below is a hook or is tail-called by one, so each can find for itself where the
 * hook was called from, and the fast paths have fewer values to hold. */
#define THIS_FRAME(function, call_site)                                                            \
    ((Frame){(uintptr_t)(function), (uintptr_t)(call_site),                                        \
             (uintptr_t)__builtin_return_address(0), CALLER_STACK_POINTER(), 0, 0})
#define HOOK __attribute__((noipa, aligned(64), section("ftrace_hooks")))

HOOK static void enter_slowly(void *function, void *call_site) {
    Frame frame = THIS_FRAME(function, call_site);
    Thread *thread = thread_for_event((uintptr_t)frame.sp);
    if (!thread)
        return;
    if (!sites_recall(thread, &frame))
        sites_resolve(thread, &frame, repair_before_enter(thread, &frame));
    stack_push(thread, &frame, FT_ENTER);
}

HOOK static void exit_slowly(void *function, void *call_site) {
    Frame frame = THIS_FRAME(function, call_site);
    Thread *thread = thread_for_event((uintptr_t)frame.sp);
    if (thread && repair_before_exit(thread, &frame))
        stack_pop(thread, FT_EXIT);
}

static __attribute__((noinline, cold)) void
rewrite_top(void *function, void *call_site, uintptr_t site, uintptr_t sp, uint64_t value) {
    stack_rewrite_top(own_thread(),
                      &(Frame){(uintptr_t)function, (uintptr_t)call_site, site, sp, value, 0});
}

/* A sample must be collected before the stack changes. Ask after reading the clock, or a context
 * switch between the two would be recorded after the event that it delayed. */
ALWAYS_INLINE bool has_news(Variant variant, const Thread *thread) {
    return variant != VARIANT_PLAIN && UNLIKELY(sampler_has_news(thread));
}

/* The call that is left out gets the straight path: beside a clock read, a jump counts for less. */
ALWAYS_INLINE bool is_logged(Variant variant, uint64_t value) {
    return logs_every_call(variant) ||
           (variant != VARIANT_SUMMARY && UNLIKELY(value_function(value)));
}

ALWAYS_INLINE Reading read_clock(Variant variant) {
    return variant == VARIANT_GENERAL ? reading_of(clock_ticks()) : clock_cycles();
}

ALWAYS_INLINE void enter(Variant variant, void *function, void *call_site) {
    Thread *thread = active_thread;
    if (UNLIKELY(!thread) || (variant == VARIANT_SUMMARY && has_news(variant, thread)))
        return enter_slowly(function, call_site);
    Cursor cursor = cursor_read(thread);
    if (UNLIKELY(!cursor_has_room(thread, cursor) ||
                 (variant != VARIANT_SUMMARY && !cursor_is_settled(thread, cursor))))
        return enter_slowly(function, call_site);
    Frame *top = cursor_top(thread, cursor), frame = THIS_FRAME(function, call_site);

    uint64_t value = table_find(site_cache.table, sites_tag(variant, site_cache.salt, top, &frame));
    if (logs_every_call(variant) && UNLIKELY(!value))
        return enter_slowly(function, call_site);
    cursor_write_frame(top, &frame); /* after the lookup, whose loads would wait for these stores */
    top[1].value = value;
    cursor = cursor_afresh(cursor); /* or registers run out */

    if (variant == VARIANT_SUMMARY && LIKELY(value & VALUE_COUNTED)) {
        top[1].path = sites_path(top, frame.function);
        cursor_store(thread, cursor + CURSOR_FRAME);
        *thread->current = value;
    } else if (is_logged(variant, value)) {
        Reading now = read_clock(variant);
        if (has_news(variant, thread) ||
            UNLIKELY(!cursor_log(thread, cursor, value_function(value), now)))
            return enter_slowly(function, call_site);
        cursor_store(thread, cursor + CURSOR_SLOT + CURSOR_FRAME);
    } else if (LIKELY(value)) {
        if (variant == VARIANT_SUMMARY)
            top[1].path = top->path;
        cursor_store(thread, cursor + CURSOR_FRAME);
    } else {
        return enter_slowly(function, call_site);
    }
    if (!logs_every_call(variant) &&
        UNLIKELY(!cursor_kept_frame(thread, cursor, CALLER_STACK_POINTER())))
        rewrite_top(function, call_site, (uintptr_t)__builtin_return_address(0),
                    CALLER_STACK_POINTER(), value);
}

ALWAYS_INLINE void leave(Variant variant, void *function, void *call_site) {
    Thread *thread = active_thread;
    if (UNLIKELY(!thread) || (variant == VARIANT_SUMMARY && has_news(variant, thread)))
        return exit_slowly(function, call_site);
    Cursor cursor = cursor_read(thread);
    const Frame *top = cursor_top(thread, cursor);
    /* A tail-called hook runs higher up than the enter hook did, though not above the caller. */
    uintptr_t sp = CALLER_STACK_POINTER();
    if (UNLIKELY(top->function != (uintptr_t)function || sp < top->sp || sp > top[-1].sp))
        return exit_slowly(function, call_site);

    if (variant == VARIANT_SUMMARY) {
        /* Not on entry, where the node's address is still on its way from memory: a CPU that does
         * not speculate past stores would hold up every later load for it. */
        value_node(top->value)->count += top->value & VALUE_COUNTED;
        cursor_store(thread, cursor - CURSOR_FRAME);
        *thread->current = top[-1].value;
    } else if (is_logged(variant, top->value)) {
        Reading now = read_clock(variant);
        if (has_news(variant, thread))
            return exit_slowly(function, call_site);
        if (variant == VARIANT_GENERAL && log_min_ticks && log_retract(thread, cursor, now))
            return;
        if (UNLIKELY(!cursor_log(thread, cursor, FT_EXIT, now)))
            return exit_slowly(function, call_site);
        cursor_store(thread, cursor + CURSOR_SLOT - CURSOR_FRAME);
    } else if (LIKELY(cursor_is_settled(thread, cursor))) {
        cursor_store(thread, cursor - CURSOR_FRAME);
    } else {
        exit_slowly(function, call_site);
    }
}

/* Each variant is a function of its own, so that none saves registers for another. */
#define DEFINE_VARIANT(quickly, variant)                                                           \
    HOOK static void quickly##_##variant(void *function, void *call_site) {                        \
        quickly(variant, function, call_site);                                                     \
    }

#define DEFINE_HOOK(name, quickly, slowly)                                                         \
    DEFINE_VARIANT(quickly, VARIANT_SAMPLED)                                                       \
    DEFINE_VARIANT(quickly, VARIANT_FILTERED)                                                      \
    DEFINE_VARIANT(quickly, VARIANT_GENERAL)                                                       \
    DEFINE_VARIANT(quickly, VARIANT_SUMMARY)                                                       \
                                                                                                   \
    HOOK EXPORTED void name(void *function, void *call_site) {                                     \
        static void (*const others[])(void *, void *) = {                                          \
            [VARIANT_UNSET] = (slowly),                                                            \
            [VARIANT_SAMPLED] = quickly##_VARIANT_SAMPLED,                                         \
            [VARIANT_FILTERED] = quickly##_VARIANT_FILTERED,                                       \
            [VARIANT_GENERAL] = quickly##_VARIANT_GENERAL,                                         \
            [VARIANT_SUMMARY] = quickly##_VARIANT_SUMMARY,                                         \
            [VARIANT_OFF] = (slowly),                                                              \
        };                                                                                         \
        Variant variant = fork_wiped.variant;                                                      \
        if (LIKELY(variant == VARIANT_PLAIN))                                                      \
            quickly(VARIANT_PLAIN, function, call_site);                                           \
        else                                                                                       \
            others[variant](function, call_site);                                                  \
    }

DEFINE_HOOK(__cyg_profile_func_enter, enter, enter_slowly)
DEFINE_HOOK(__cyg_profile_func_exit, leave, exit_slowly)
