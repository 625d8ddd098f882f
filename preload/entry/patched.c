#include "entry/patched.h"

#include "base/late.h"
#include "base/lock.h"
#include "entry/attach_frames.h"
#include "entry/calibrate.h"
#include "entry/recorder.h"
#include "life/threads.h"
#include "record/patching.h"
#include "record/pause.h"
#include "stack/stack.h"
#include "store/records.h"

void __cxa_finalize(void *library);

PatchedState patched_state;

/* Two empty functions with room for a jump. The site cache must tell them apart. */
#define DEFINE_PROBE(name)                                                                         \
    static OPAQUE void name(void) {                                                                \
        __asm__ volatile(".nops 5");                                                               \
    }
DEFINE_PROBE(patched_probe)
DEFINE_PROBE(dropped_probe)

void patched_begin(void) {
    patched_state = (PatchedState){.index = patcher->index,
                                   .returns = patcher->returns,
                                   .stub_bias = patcher->stubs - 2 * (uintptr_t)patcher->returns,
                                   .stubs = patcher->stubs};
    patched_prepare_thunks();
    if (patcher->patch_own_function((uintptr_t)patched_probe))
        calibrate_add_probe(FT_ENTRY_PATCHED, patched_probe);
    if (patcher->patch_own_function((uintptr_t)dropped_probe))
        calibrate_add_probe(FT_ENTRY_PATCHED_DROPPED, dropped_probe);
}

static void note_unwrapped(PatchStubStatus status) {
    static bool has_complained;
    if (status == PATCH_STUB_NO_UNWIND_ENTRY) {
        RECORD_NOTE_ONCE(
            "calls from code without unwind tables, such as generated code, are counted "
            "but not timed: their time and their callees appear under the caller");
        return;
    }
    if (status == PATCH_STUB_LANDING_PADS) {
        RECORD_NOTE_ONCE("the program throws through libunwind.so.8 or, like LuaJIT, catches in a "
                         "way of its own. So calls from the functions that catch or clean up are "
                         "counted but not timed: their time and their callees appear under the "
                         "caller");
        return;
    }
    RECORD_NOTE_ONCE("the table of return stubs was full, so calls from further places are counted "
                     "but not timed. Patch fewer modules");
    if (!has_complained)
        COMPLAIN("the table of return stubs is full; calls from further places are counted but not "
                 "timed, and the program goes on");
    has_complained = true;
}

uintptr_t patched_stub_for(Thread *thread, uintptr_t function, uintptr_t return_address) {
    static unsigned statuses_noted;
    PatchStub stub = patcher->find_stub(return_address);
    if (stub.address || (stub.status != PATCH_STUB_UNKNOWN && statuses_noted >> stub.status & 1))
        return stub.address;
    uint64_t since = pause_begin();
    lock_acquire();
    stub = patcher->make_stub(return_address);
    /* The start-up files have no unwind tables, and every module calls this from there. */
    if (!stub.address && function != (uintptr_t)__cxa_finalize) {
        note_unwrapped(stub.status);
        statuses_noted |= 1u << stub.status;
    }
    lock_release();
    pause_end(thread, since);
    return stub.address;
}

/* The frame that made a tail call, or NULL. */
static const Frame *tail_caller(const Thread *thread, const Call *call) {
    const Frame *top = frames_top(thread);
    bool is_tail_call = top->traits.kind == FRAME_PATCHED && top->sp == call->sp &&
                        top->return_address == call->site;
    return is_tail_call ? top : NULL;
}

static void fold_tail_call(Thread *thread) {
    if (!patched_state.has_folded_tail_calls) {
        uint64_t since = pause_begin();
        RECORD_NOTE_ONCE(
            "in a chain of more than 15 tail calls, the later ones appear side by side "
            "and not each under the last");
        pause_end(thread, since);
        patched_state.has_folded_tail_calls = true;
    }
    stack_pop(thread, FT_EXIT);
}

void patched_enter(PatchedEntry *entry, uintptr_t unused, uintptr_t fp) {
    (void)unused;
    uintptr_t return_address = entry->return_address;
    Thread *thread = thread_for_event((uintptr_t)&entry->return_address);
    if (!thread)
        return;
    if (late_lease && frames_depth(thread) == 0 && section_depth() == 0)
        attach_frames_resume(thread, patching_real_return(return_address),
                             (uintptr_t)(&entry->return_address + 1), fp);
    bool is_tail_call = patch_is_stub(patcher, return_address);
    bool needs_stub = !is_tail_call && return_address; /* a coroutine's root may have none */
    uintptr_t stub = needs_stub ? patched_stub_for(thread, entry->function, return_address) : 0;
    if (stub)
        entry->target = stub;
    Call call = patched_call(entry, stub ? stub + PATCH_STUB_RETURN : return_address);
    const Frame *caller = is_tail_call ? tail_caller(thread, &call) : NULL;
    if (caller && caller->traits.tail_calls == MOST_TAIL_CALLS)
        fold_tail_call(thread);
    recorder_enter(FRAME_PATCHED, &call, fp);
    if (!stub && needs_stub) /* nothing will tell when it returns */
        recorder_exit(FRAME_PATCHED, &call, fp);
}

void patched_enter_loop(PatchedEntry *entry, uintptr_t unused, uintptr_t fp) {
    Call call = patched_call(entry, entry->return_address);
    Thread *thread = thread_for_event(call.sp);
    const Frame *caller = thread ? tail_caller(thread, &call) : NULL;
    if (!caller || caller->function != call.function)
        patched_enter(entry, unused, fp);
}

void patched_finish_enter(PatchedEntry *entry, uintptr_t verdict, uintptr_t fp) {
    (void)fp;
    bool is_wrapped = entry->target != (uintptr_t)patched_unwrapped;
    Call call =
        patched_call(entry, is_wrapped ? entry->target + PATCH_STUB_RETURN : entry->return_address);
    recorder_finish_enter(FRAME_PATCHED, &call, (Verdict){.bits = verdict});
}

void patched_exit(PatchedEntry *none, uintptr_t slot, uintptr_t fp) {
    (void)none;
    recorder_exit(FRAME_PATCHED, &(Call){.sp = slot}, fp);
}

void patched_finish_exit(PatchedEntry *none, uintptr_t slot, uintptr_t fp) {
    (void)none, (void)slot, (void)fp;
    recorder_finish_exit(FRAME_PATCHED);
}
