#include "entry/hooks.h"

#include "base/fork_wiped.h"
#include "entry/recorder.h"

/* Every HOOK below is a hook or is tail-called by one, so each can find for itself where the
 * hook was called from, and the fast paths have fewer values to hold. */
#define HOOK OPAQUE __attribute__((aligned(64))) IN_HOOK_SECTION
#define THIS_CALL(function, return_address)                                                        \
    ((Call){(uintptr_t)(function), (uintptr_t)__builtin_return_address(0),                         \
            (uintptr_t)(return_address), CALLER_STACK_POINTER()})
#define CALLER_FRAME_POINTER() (*(const uintptr_t *)__builtin_frame_address(0))

HOOK static void enter_slowly(void *function, void *return_address) {
    recorder_enter(FRAME_HOOKED, &THIS_CALL(function, return_address), CALLER_FRAME_POINTER());
}

HOOK static void exit_slowly(void *function, void *return_address) {
    recorder_exit(FRAME_HOOKED, &THIS_CALL(function, return_address), CALLER_FRAME_POINTER());
}

/* Not a HOOK: with more arguments than one, it cannot be tail-called on i386. */
static __attribute__((noinline, cold)) void
finish_enter(void *function, void *return_address, uintptr_t site, uintptr_t sp, Verdict verdict) {
    Call call = {(uintptr_t)function, site, (uintptr_t)return_address, sp};
    recorder_finish_enter(FRAME_HOOKED, &call, verdict);
}

ALWAYS_INLINE void enter(Variant variant, void *function, void *return_address) {
    Thread *thread;
    if (!recorder_begin(variant, &thread))
        return enter_slowly(function, return_address);
    Cursor cursor = cursor_read(thread);
    Call call = THIS_CALL(function, return_address);
    Frame frame = frame_of(FRAME_HOOKED, &call);
    Outcome outcome = recorder_try_enter(variant, thread, cursor, &frame);
    if (UNLIKELY(outcome == OUTCOME_MISSED))
        return enter_slowly(function, return_address);
    if (UNLIKELY(outcome == OUTCOME_UNFINISHED))
        finish_enter(function, return_address, (uintptr_t)__builtin_return_address(0),
                     CALLER_STACK_POINTER(), frame.verdict);
}

ALWAYS_INLINE void leave(Variant variant, void *function, void *return_address) {
    Thread *thread;
    if (!recorder_begin(variant, &thread))
        return exit_slowly(function, return_address);
    Cursor cursor = cursor_read(thread);
    const Frame *top = cursor_top(thread, cursor);
    /* A tail-called hook runs higher up than the enter hook did, though not above the caller. */
    uintptr_t sp = CALLER_STACK_POINTER();
    if (UNLIKELY(top->function != (uintptr_t)function || sp < top->sp || sp > top[-1].sp))
        return exit_slowly(function, return_address);
    Outcome outcome = recorder_try_exit(variant, thread, cursor);
    if (UNLIKELY(outcome == OUTCOME_MISSED))
        return exit_slowly(function, return_address);
    if (UNLIKELY(outcome == OUTCOME_UNFINISHED))
        recorder_finish_exit(FRAME_HOOKED);
}

/* The two commonest variants lie in the hook itself. Each of the others is a function of its own,
 * so that none saves registers for it. */
#define DEFINE_VARIANT(quickly, variant)                                                           \
    HOOK static void quickly##_##variant(void *function, void *return_address) {                   \
        quickly(variant, function, return_address);                                                \
    }

#define DEFINE_HOOK(name, quickly, slowly)                                                         \
    DEFINE_VARIANT(quickly, VARIANT_SAMPLED)                                                       \
    DEFINE_VARIANT(quickly, VARIANT_FILTERED)                                                      \
    DEFINE_VARIANT(quickly, VARIANT_GENERAL)                                                       \
    DEFINE_VARIANT(quickly, VARIANT_WATCHFUL_TREE)                                                 \
                                                                                                   \
    HOOK void name(void *function, void *return_address) {                                         \
        static void (*const others[])(void *, void *) = {                                          \
            [VARIANT_NONE] = (slowly),                                                             \
            [VARIANT_SAMPLED] = quickly##_VARIANT_SAMPLED,                                         \
            [VARIANT_FILTERED] = quickly##_VARIANT_FILTERED,                                       \
            [VARIANT_GENERAL] = quickly##_VARIANT_GENERAL,                                         \
            [VARIANT_WATCHFUL_TREE] = quickly##_VARIANT_WATCHFUL_TREE,                             \
        };                                                                                         \
        Variant variant = fork_wiped.variant;                                                      \
        if (LIKELY(variant == VARIANT_PLAIN))                                                      \
            quickly(VARIANT_PLAIN, function, return_address);                                      \
        else if (LIKELY(variant == VARIANT_TREE))                                                  \
            quickly(VARIANT_TREE, function, return_address);                                       \
        else                                                                                       \
            others[variant](function, return_address);                                             \
    }

DEFINE_HOOK(__cyg_profile_func_enter, enter, enter_slowly)
DEFINE_HOOK(__cyg_profile_func_exit, leave, exit_slowly)
