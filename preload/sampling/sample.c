#include "sampling/sample.h"

#include "base/settings.h"
#include "record/log.h"
#include "record/tree.h"
#include "stack/sites.h"
#include "stack/stack.h"

enum { MOST_CALL_SITES = 64, MOST_FRAMES_SEARCHED = 4096 };

/* The linker's marks around the code of the library, or around the hooks in a static program. */
#ifdef FTRACE_ARCHIVE
extern const char shim_start[] __asm__("__start_ftrace_hooks"), shim_end[] __asm__(
                                                                    "__stop_ftrace_hooks");
#else
#pragma GCC visibility push(hidden)
extern const char shim_start[] __asm__("__ehdr_start"), shim_end[] __asm__("_DYNAMIC");
#pragma GCC visibility pop
#endif

bool sample_is_in_shim(uintptr_t pc) {
    return pc >= (uintptr_t)shim_start && pc < (uintptr_t)shim_end;
}

static void record_call_site(Thread *thread, const Sample *sample, uintptr_t address) {
    uint32_t code = ft_code(FT_CALL_SITE, sites_address(thread, address));
    FtNode *node = in_summary_mode() ? tree_child(thread, thread->tree.root, code, 0) : NULL;
    if (node) {
        node->count++;
        node->ticks += sample->weight;
    } else if (!in_summary_mode()) {
        log_add_at(thread, code, sample->ticks);
    }
}

/* Each distinct one once, so that a recursion counts once. */
static void record_call_sites(Thread *thread, const Sample *sample) {
    uintptr_t seen[MOST_CALL_SITES], address = sample->last_return;
    size_t count = 0;
    for (uint32_t depth = stack_depth(thread), searched = 0; depth > 0; depth--) {
        size_t i = 0;
        while (i < count && seen[i] != address)
            i++;
        if (address && i == count)
            record_call_site(thread, sample, seen[count++] = address);
        if (count == MOST_CALL_SITES || ++searched == MOST_FRAMES_SEARCHED)
            break;
        address = stack_frame(thread, depth)->call_site;
    }
}

void sample_record(Thread *thread, const Sample *sample) {
    if (!settings.sample_hz || sites_paused())
        return;
    uint32_t code = ft_code(FT_SAMPLE, sample->pc ? sites_address(thread, sample->pc) : 0);
    if (in_summary_mode())
        tree_add(thread, code, 1, sample->pc ? sample->weight : 0);
    else
        log_add_at(thread, code, sample->ticks);
    if (sample->pc)
        record_call_sites(thread, sample);
}

uintptr_t sample_return_slot(const Thread *thread, uintptr_t sp) {
#if defined(__x86_64__) || defined(__i386__)
    enum { SAME_STACK = 16 * 1024 };
    uint64_t frame_sp = stack_top(thread)->sp;
    return sp < frame_sp && frame_sp - sp < SAME_STACK ? (uintptr_t)frame_sp - sizeof(uintptr_t)
                                                       : 0;
#else
    (void)thread, (void)sp;
    return 0;
#endif
}
