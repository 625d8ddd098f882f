#include "entry/valued.h"

#include "entry/recorder.h"
#include "life/threads.h"
#include "record/frames.h"
#include "record/patching.h"
#include "stack/repair.h"
#include "stack/stack.h"
#include "values/capture.h"

static bool is_on_top(const Thread *thread, const PatchedEntry *entry) {
    const Frame *top = frames_top(thread);
    return top->traits.kind == FRAME_PATCHED && top->sp == (uintptr_t)&entry->return_address &&
           top->function == entry->function;
}

static void add_arguments(const ValuedEntry *valued) {
    Thread *thread = thread_for_event((uintptr_t)&valued->entry.return_address);
    const Signature *signature =
        thread && is_on_top(thread, &valued->entry) ? valued_signature(frames_top(thread)) : NULL;
    if (signature)
        capture_arguments(thread, signature, &valued->registers);
}

/* Where the return cannot be wrapped, a function's hooks tell more than its entry could. */
static bool is_left_to_hooks(Thread *thread, const PatchedEntry *entry) {
    const Target *target = targets_find(entry->function);
    return target && target->has_hooks && !patch_is_stub(patcher, entry->return_address) &&
           !(entry->return_address &&
             patched_stub_for(thread, entry->function, entry->return_address));
}

void valued_enter(PatchedEntry *stack, uintptr_t may_loop, uintptr_t fp) {
    ValuedEntry *valued = (ValuedEntry *)stack;
    PatchedEntry *entry = &valued->entry;
    Thread *thread = thread_for_event((uintptr_t)&entry->return_address);
    if (!thread || is_left_to_hooks(thread, entry) ||
        (may_loop && patch_is_stub(patcher, entry->return_address) && is_on_top(thread, entry)))
        return;
    patched_enter(entry, 0, fp);
    add_arguments(valued);
}

void valued_finish_enter(PatchedEntry *stack, uintptr_t verdict, uintptr_t fp) {
    ValuedEntry *valued = (ValuedEntry *)stack;
    if (verdict)
        patched_finish_enter(&valued->entry, verdict, fp);
    add_arguments(valued);
}

/* A function that ends in a tail call returns what that does. */
void valued_exit(PatchedEntry *stack, uintptr_t unused, uintptr_t fp) {
    (void)unused;
    const Registers *registers = &((const ValuedEntry *)stack)->registers;
    Frame frame = frame_of(FRAME_PATCHED, &(Call){.sp = registers->values[BASE_SP]});
    Thread *thread = thread_for_event(frame.sp);
    if (!thread || !repair_before_exit(thread, &frame, fp))
        return;
    for (unsigned count = frames_top(thread)->traits.tail_calls + 1; count > 0; count--) {
        const Signature *signature = valued_signature(frames_top(thread));
        if (signature && !(log_min_ticks && encoding_retract(thread)))
            capture_result(thread, signature, registers);
        stack_pop(thread, FT_EXIT);
    }
}
