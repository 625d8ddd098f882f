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
    if (signature && signature->arguments_are_far)
        return (Rest){valued_finish_enter, 0};
    for (uint32_t i = 0; signature && i < signature->count; i++)
        if (UNLIKELY(!capture_try(thread, i, &signature->arguments[i], registers)))
            return (Rest){valued_finish_enter, 0};
    return (Rest){NULL, 0};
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

Rest valued_enter_quickly(ValuedEntry *valued, uintptr_t may_loop) {
    PatchedEntry *entry = &valued->entry;
    uintptr_t stub = patcher->find_stub(entry->return_address).address;
    entry->target = stub ? stub : (uintptr_t)patched_unwrapped;
    if (UNLIKELY(!stub))
        return (Rest){own_code_calls_for_itself(entry->return_address) ? NULL : valued_enter,
                      may_loop};
    Variant variant = fork_wiped.variant;
    if (LIKELY(variant == VARIANT_PLAIN))
        return enter(VARIANT_PLAIN, valued, may_loop);
    if (variant == VARIANT_NONE)
        return (Rest){valued_enter, may_loop};
    return enter(variant, valued, may_loop);
}

/* With no work, the call is still to be closed in the usual way. */
PatchedWork *valued_exit_quickly(const Registers *registers) {
    Thread *thread = active_thread;
    if (UNLIKELY(!thread || fork_wiped.variant == VARIANT_NONE))
        return valued_exit;
    const Frame *top = cursor_top(thread, cursor_read(thread));
    if (UNLIKELY(top->sp != registers->values[BASE_SP] || top->traits.kind != FRAME_PATCHED))
        return valued_exit;
    for (unsigned i = top->traits.tail_calls; i > 0; i--)
        if (valued_signature(top - i))
            return valued_exit;
    const Signature *signature = valued_signature(top);
    if (!signature)
        return NULL;
    if (log_min_ticks || signature->result_is_far)
        return valued_exit;
    bool is_done = !signature->has_result ||
                   capture_try(thread, FT_PLACE_RESULT, &signature->result, registers);
    return is_done ? NULL : valued_exit;
}
