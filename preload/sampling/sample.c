#include "sampling/sample.h"

#include "base/own_code.h"
#include "base/settings.h"
#include "record/frames.h"
#include "record/ids.h"
#include "record/patching.h"
#include "record/sink.h"
#include "stack/site_cache.h"

enum { MOST_CALL_SITES = 64, MOST_FRAMES_SEARCHED = 4096 };

bool sample_is_in_shim(uintptr_t pc) {
    return own_code_holds(pc) || patching_holds(pc);
}

static void record_call_site(Thread *thread, const Sample *sample, uintptr_t address) {
    uint32_t code = ft_code(FT_CALL_SITE, ids_of_address(thread, address));
    sink->add_sample(thread, &(SampleEntry){code, sample->ticks, sample->weight});
}

/* Each distinct one once, so that a recursion counts once. */
static void record_call_sites(Thread *thread, const Sample *sample) {
    uintptr_t seen[MOST_CALL_SITES], address = sample->last_return;
    size_t count = 0;
    for (uint32_t depth = frames_depth(thread), searched = 0; depth > 0; depth--) {
        size_t i = 0;
        while (i < count && seen[i] != address)
            i++;
        if (address && i == count)
            record_call_site(thread, sample, seen[count++] = address);
        if (count == MOST_CALL_SITES || ++searched == MOST_FRAMES_SEARCHED)
            break;
        address = patching_real_return(frames_at(thread, depth)->return_address);
    }
}

void sample_record(Thread *thread, const Sample *sample) {
    if (!settings.sample_hz || site_cache_is_paused())
        return;
    uint32_t code = ft_code(FT_SAMPLE, sample->pc ? ids_of_address(thread, sample->pc) : 0);
    sink->add_sample(thread, &(SampleEntry){code, sample->ticks, sample->pc ? sample->weight : 0});
    if (sample->pc)
        record_call_sites(thread, sample);
}

uintptr_t sample_return_slot(const Thread *thread, uintptr_t sp) {
#if defined(__x86_64__) || defined(__i386__)
    enum { SAME_STACK = 16 * 1024 };
    uint64_t frame_sp = frames_top(thread)->sp;
    return sp < frame_sp && frame_sp - sp < SAME_STACK ? (uintptr_t)frame_sp - sizeof(uintptr_t)
                                                       : 0;
#else
    (void)thread, (void)sp;
    return 0;
#endif
}
