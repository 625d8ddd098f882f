/* The quick halves of entry/valued.h. Built for the general registers alone, which the thunks save.
 */
#include "base/fork_wiped.h"
#include "base/own_code.h"
#include "entry/recorder.h"
#include "entry/valued.h"
#include "record/patching.h"
#include "values/capture.h"

typedef struct {
    PatchedWork *work; /* or NULL */
    uintptr_t argument;
} Rest;

ALWAYS_INLINE Rest add_arguments(Thread *thread, const Frame *frame, const Registers *registers) {
    const Signature *signature = valued_signature(frame);
    bool is_done =
        !signature || (!signature->arguments_are_far &&
                       capture_try(thread, signature->arguments, signature->count, 0, registers));
    return (Rest){is_done ? NULL : valued_finish_enter, 0};
}

ALWAYS_INLINE Rest enter(Variant variant, const ValuedEntry *valued, uintptr_t may_loop) {
    Thread *thread;
    if (!recorder_begin(variant, &thread))
        return (Rest){valued_enter, may_loop};
    Call call = patched_call(&valued->entry, valued->entry.target + PATCH_STUB_RETURN);
    Frame frame = frame_of(FRAME_PATCHED, &call);
    Outcome outcome = recorder_try_enter(variant, thread, cursor_read(thread), &frame);
    if (UNLIKELY(outcome == OUTCOME_MISSED))
        return (Rest){valued_enter, may_loop};
    if (UNLIKELY(outcome == OUTCOME_UNFINISHED))
        return (Rest){valued_finish_enter, frame.verdict.bits};
    return add_arguments(thread, &frame, &valued->registers);
}

/* 0 if there is none yet. The first look is the one of patch/interface.h. */
ALWAYS_INLINE uintptr_t find_stub(uintptr_t return_address) {
    uint32_t entry = patched_state.index[(return_address & PATCH_INDEX_MASK) / sizeof entry];
    if (LIKELY(patched_state.returns[entry / sizeof return_address] == return_address))
        return patched_state.stubs + 2 * (uintptr_t)entry;
    return patcher->find_stub(return_address).address;
}

Rest valued_enter_quickly(ValuedEntry *valued, uintptr_t may_loop) {
    PatchedEntry *entry = &valued->entry;
    uintptr_t stub = find_stub(entry->return_address);
    entry->target = stub ? stub : (uintptr_t)patched_unwrapped;
    if (UNLIKELY(!stub))
        return (Rest){own_code_calls_for_itself(entry->return_address) ? NULL : valued_enter,
                      may_loop};
    Variant variant = fork_wiped.variant;
    if (LIKELY(variant == VARIANT_PLAIN))
        return enter(VARIANT_PLAIN, valued, may_loop);
    if (variant == VARIANT_FILTERED) /* as it is with hooks */
        return enter(VARIANT_FILTERED, valued, may_loop);
    if (variant == VARIANT_NONE)
        return (Rest){valued_enter, may_loop};
    return enter(variant, valued, may_loop);
}

/* What is left for the exit thunk to do. */
typedef enum { EXIT_DONE, EXIT_AS_USUAL, EXIT_SLOWLY } ExitRest;

ExitRest valued_exit_quickly(const Registers *registers) {
    Thread *thread = active_thread;
    Variant variant = fork_wiped.variant;
    if (UNLIKELY(!thread || variant == VARIANT_NONE))
        return EXIT_SLOWLY;
    const Frame *top = cursor_top(thread, cursor_read(thread));
    if (UNLIKELY(top->sp != registers->values[BASE_SP] || top->traits.kind != FRAME_PATCHED))
        return EXIT_SLOWLY;
    unsigned tail_calls = top->traits.tail_calls;
    for (unsigned i = tail_calls; UNLIKELY(i > 0); i--)
        if (targets_signature(top - i))
            return EXIT_SLOWLY;
    const Signature *signature = targets_signature(top);
    if (!signature)
        return EXIT_AS_USUAL;
    if (UNLIKELY(log_min_ticks || signature->result_is_far) ||
        (signature->has_result &&
         !capture_try(thread, &signature->result, 1, FT_PLACE_RESULT, registers)))
        return EXIT_SLOWLY;
    /* The frame is logged, so the two variants close it alike. */
    bool is_done = (variant == VARIANT_PLAIN || variant == VARIANT_FILTERED) && !tail_calls &&
                   !thread_has_sample_pending(thread) &&
                   recorder_try_exit(VARIANT_PLAIN, thread, cursor_read(thread)) == OUTCOME_DONE;
    return is_done ? EXIT_DONE : EXIT_AS_USUAL;
}
