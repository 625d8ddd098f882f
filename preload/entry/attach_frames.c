#include "entry/attach_frames.h"

#include "base/arena.h"
#include "base/lock.h"
#include "names/eh_frame.h"
#include "record/patching.h"
#include "record/pause.h"
#include "stack/extent.h"
#include "stack/stack.h"

enum { MOST_STEPS = 1 << 20 };

/* Stores at most `capacity` frames, innermost first, and returns how many there are. */
static size_t unwind(Thread *thread, Extent extent, Frame *frames, size_t capacity) {
    size_t count = 0;
    for (size_t step = 0; step < MOST_STEPS && extent.base && extent.return_address; step++) {
        uintptr_t slot_value = extent.return_address;
        extent.return_address = patching_real_return(slot_value); /* from an earlier attachment */
        EhFunction function;
        PatchSite site;
        if (eh_frame_find_loaded(extent.pc - 1, &function) &&
            patcher->find_site(function.start, &site) && count++ < capacity) {
            Call call = {function.start, extent.return_address, slot_value,
                         extent.base - sizeof(uintptr_t)};
            frames[count - 1] = frame_of(FRAME_PATCHED, &call);
            frames[count - 1].traits.has_no_stub = slot_value == extent.return_address;
        }
        extent_go_up(thread, &extent);
    }
    return count;
}

void attach_frames_resume(Thread *thread, uintptr_t pc, uintptr_t sp, uintptr_t fp) {
    uint64_t since = pause_begin();
    lock_acquire();
    Extent innermost = extent_at(thread, pc, sp, fp);
    size_t count = frames_depth(thread) ? 0 : unwind(thread, innermost, NULL, 0);
    Frame *frames = count ? arena_borrow(count * sizeof *frames) : NULL;
    if (frames)
        unwind(thread, innermost, frames, count);
    lock_release();
    pause_note(thread, since);
    for (size_t i = count; frames && i-- > 0;)
        stack_resume(thread, &frames[i]);
    arena_give_back(frames, count * sizeof *frames);
    section_end();
}
