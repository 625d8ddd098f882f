#include "sampling/sample.h"

#include "base/arena.h"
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

typedef struct {
    uintptr_t addresses[MOST_CALL_SITES];
    size_t count;
} CallSites;

/* Not on the stack: the program's may have little room, and naming an address takes much of it. */
typedef struct SampleScratch {
    Trail trail;
    CallSites sites;
} SampleScratch;

/* Each distinct one once, so that a recursion counts once. */
static void add_call_site(CallSites *sites, uintptr_t address) {
    size_t i = 0;
    while (i < sites->count && sites->addresses[i] != address)
        i++;
    if (address && i == sites->count && i < MOST_CALL_SITES)
        sites->addresses[sites->count++] = address;
}

static void record_call_sites(Thread *thread, const Sample *sample, const Trail *trail,
                              CallSites *sites) {
    sites->count = 0;
    uint32_t depth = frames_depth(thread);
    for (size_t i = 0; depth > 0 && i < trail->return_count; i++)
        add_call_site(sites, trail->returns[i]);
    for (uint32_t searched = 1; depth > 1 && searched < MOST_FRAMES_SEARCHED; depth--, searched++)
        add_call_site(sites, patching_real_return(frames_at(thread, depth)->return_address));
    for (size_t i = 0; i < sites->count; i++)
        sink->add_sample(
            thread, &(SampleEntry){
                        .code = ft_code(FT_CALL_SITE, ids_of_address(thread, sites->addresses[i])),
                        .ticks = sample->ticks,
                        .weight = sample->weight});
}

void sample_record(Thread *thread, const Sample *sample) {
    if (!settings.sample_hz || site_cache_is_paused())
        return;
    if (!thread->sample_scratch)
        thread->sample_scratch = arena_allocate(sizeof *thread->sample_scratch);
    if (!sample->moment.pc || !thread->sample_scratch) {
        sink->add_sample(thread,
                         &(SampleEntry){.code = ft_code(FT_SAMPLE, 0), .ticks = sample->ticks});
        return;
    }
    Trail *trail = &thread->sample_scratch->trail;
    trail_follow(thread, &sample->moment, trail);
    uint32_t code = ft_code(FT_SAMPLE, ids_of_address(thread, sample->moment.pc));
    sink->add_sample(thread, &(SampleEntry){code, sample->ticks, sample->weight, trail->dropped,
                                            trail->dropped_count});
    record_call_sites(thread, sample, trail, &thread->sample_scratch->sites);
}
