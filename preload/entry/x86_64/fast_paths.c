/* The recorder's fast path, for patched calls. The program may have a value in any register, so
 * this file is built for the general registers alone, and its functions save those that they use.
 */
#include <sys/platform/x86.h>

#include "base/fork_wiped.h"
#include "base/own_code.h"
#include "entry/patched.h"
#include "entry/recorder.h"
#include "patch/interface.h"

#define KEEPS_REGISTERS OPAQUE __attribute__((no_caller_saved_registers, aligned(64)))

/* For thunks.S: which parts of the vector state there are to save, and how much room that takes. */
uint32_t patched_vector_parts;
uint64_t patched_vector_size;

void patched_prepare_thunks(void) {
    enum { UP_TO_AVX = 0x06, AVX_512 = 0xE0, AVX_SIZE = 832, AVX_512_SIZE = 2688 };
    uint32_t parts = 0, high;
    if (CPU_FEATURE_PRESENT(OSXSAVE))
        __asm__("xgetbv" : "=a"(parts), "=d"(high) : "c"(0));
    patched_vector_parts = parts & (UP_TO_AVX | AVX_512);
    patched_vector_size = parts & AVX_512 ? AVX_512_SIZE : AVX_SIZE;
}

/* Spares the saving where the slow path would do nothing. */
bool patched_is_recording(void) {
    return active_thread || (fork_wiped.stage != STAGE_OFF && !task_is_surely_in_section());
}

/* ---- Entering ---- */

/* It comes back in the two registers that the trampoline has saved already. */
typedef struct {
    PatchedWork *work; /* or NULL */
    uintptr_t argument;
} Rest;

ALWAYS_INLINE Rest rest_of(PatchedWork *work) {
    uintptr_t anything;
    __asm__("" : "=d"(anything));
    return (Rest){work, anything};
}

ALWAYS_INLINE Rest enter_frame(Variant variant, Thread *thread, Cursor cursor, Frame *frame) {
    Outcome outcome = recorder_try_enter(variant, thread, cursor, frame);
    if (UNLIKELY(outcome == OUTCOME_MISSED))
        return rest_of(patched_enter);
    if (UNLIKELY(outcome == OUTCOME_UNFINISHED))
        return (Rest){patched_finish_enter, frame->verdict.bits};
    return rest_of(NULL);
}

ALWAYS_INLINE Rest enter_wrapped(Variant variant, const PatchedEntry *entry) {
    Thread *thread;
    if (!recorder_begin(variant, &thread))
        return rest_of(patched_enter);
    Cursor cursor = cursor_read(thread);
    Call call = patched_call(entry, entry->target + PATCH_STUB_RETURN);
    Frame frame = frame_of(FRAME_PATCHED, &call);
    return enter_frame(variant, thread, cursor, &frame);
}

ALWAYS_INLINE bool is_tail_call_of(const Frame *top, const PatchedEntry *entry) {
    return top->sp == (uintptr_t)&entry->return_address &&
           top->return_address == entry->return_address && top->traits.kind == FRAME_PATCHED;
}

ALWAYS_INLINE Rest enter_by_tail_call(Variant variant, const PatchedEntry *entry) {
    Thread *thread;
    if (!recorder_begin(variant, &thread))
        return rest_of(patched_enter);
    Cursor cursor = cursor_read(thread);
    const Frame *top = cursor_top(thread, cursor);
    if (UNLIKELY(!is_tail_call_of(top, entry)))
        return rest_of(patched_enter);
    uint8_t tail_calls = top->traits.tail_calls + 1;
    if (UNLIKELY(tail_calls > MOST_TAIL_CALLS)) {
        if (!patched_state.has_folded_tail_calls ||
            recorder_try_exit(variant, thread, cursor) != OUTCOME_DONE)
            return rest_of(patched_enter);
        tail_calls = MOST_TAIL_CALLS;
        cursor = cursor_read(thread);
    }
    Call call = patched_call(entry, entry->return_address);
    Frame frame = frame_of(FRAME_PATCHED, &call);
    frame.traits.tail_calls = tail_calls;
    return enter_frame(variant, thread, cursor, &frame);
}

#define THIS_ENTRY() ((PatchedEntry *)CALLER_STACK_POINTER())

/* The return address has no stub yet, or can have none. */
KEEPS_REGISTERS Rest patched_enter_without_stub(void) {
    return rest_of(own_code_calls_for_itself(THIS_ENTRY()->return_address) ? NULL : patched_enter);
}

/* The return address is a stub's. */
KEEPS_REGISTERS Rest patched_enter_perhaps_looping(void) {
    const PatchedEntry *entry = THIS_ENTRY();
    const Thread *thread = active_thread;
    const Frame *top = thread ? cursor_top(thread, cursor_read(thread)) : NULL;
    bool is_loop = top && is_tail_call_of(top, entry) && top->function == entry->function;
    return rest_of(is_loop ? NULL : patched_enter_loop);
}

/* ---- Exiting ---- */

/* Not as a call in C, for which the compiler would save every register on every path. */
ALWAYS_INLINE void run_slowly(PatchedWork *work, uintptr_t slot) {
    __asm__ volatile("call patched_run_slowly" : "+a"(work), "+d"(slot) : : "memory", "cc");
}

ALWAYS_INLINE void leave(Variant variant, uintptr_t slot) {
    Thread *thread;
    if (!recorder_begin(variant, &thread))
        return run_slowly(patched_exit, slot);
    for (;;) {
        Cursor cursor = cursor_read(thread);
        const Frame *top = cursor_top(thread, cursor);
        if (UNLIKELY(top->sp != slot || top->traits.kind != FRAME_PATCHED))
            return run_slowly(patched_exit, slot);
        bool is_last = !top->traits.tail_calls;
        Outcome outcome = recorder_try_exit(variant, thread, cursor);
        if (UNLIKELY(outcome == OUTCOME_MISSED))
            return run_slowly(patched_exit, slot);
        if (UNLIKELY(outcome == OUTCOME_UNFINISHED) && is_last)
            run_slowly(patched_finish_exit, slot);
        if (LIKELY(is_last))
            return;
    }
}

#define RETURN_SLOT() (CALLER_STACK_POINTER() - sizeof(uintptr_t))

KEEPS_REGISTERS void patched_exit_none(void) {
    run_slowly(patched_exit, RETURN_SLOT());
}

#define DEFINE_VARIANT(name, variant)                                                              \
    KEEPS_REGISTERS Rest patched_enter_##name(void) {                                              \
        return enter_wrapped(variant, THIS_ENTRY());                                               \
    }                                                                                              \
    KEEPS_REGISTERS Rest patched_tail_call_##name(void) {                                          \
        return enter_by_tail_call(variant, THIS_ENTRY());                                          \
    }                                                                                              \
    KEEPS_REGISTERS void patched_exit_##name(void) {                                               \
        leave(variant, RETURN_SLOT());                                                             \
    }

DEFINE_VARIANT(plain, VARIANT_PLAIN)
DEFINE_VARIANT(sampled, VARIANT_SAMPLED)
DEFINE_VARIANT(filtered, VARIANT_FILTERED)
DEFINE_VARIANT(general, VARIANT_GENERAL)
DEFINE_VARIANT(tree, VARIANT_TREE)
DEFINE_VARIANT(watchful_tree, VARIANT_WATCHFUL_TREE)
