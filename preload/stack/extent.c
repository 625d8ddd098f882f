#include "stack/extent.h"

#include "names/modules.h"
#include "record/pause.h"

enum {
    WORD = sizeof(uintptr_t),
    SMALLEST_PAGE = 4096,
    LARGEST_FRAME = 16 << 20,
    MOST_PUSHED = 256, /* arguments of a call that may still be on the stack during a hook */
};

/* Keeps a rule that knows nothing from being 0 in the table. */
#define RULE_PRESENT (UINT64_C(1) << 63)

static Table rules;

bool extent_begin(void) {
    return table_begin(&rules);
}

void extent_forget_rules(void) {
    rules.is_stale = true;
}

EhRule extent_rule(Thread *thread, uintptr_t return_address) {
    TableKey key = table_key(modules_unloads, return_address);
    uint64_t bits = table_find(&rules, key);
    if (!bits) {
        uint64_t since = pause_begin();
        bits = eh_frame_rule(return_address - 1).bits | RULE_PRESENT;
        if (!modules_unloading)
            pause_add_to_table(thread, &rules, key, bits);
        pause_end(thread, since);
    }
    return (EhRule){.bits = bits & ~RULE_PRESENT};
}

/* Hand-written code may have wrong tables. What lies just below `sp` is known to be readable;
 * `sp` itself may be the end of the stack. */
static bool is_above_on_stack(uintptr_t address, uintptr_t sp) {
    return address - sp < LARGEST_FRAME && address % WORD == 0 &&
           (address / SMALLEST_PAGE == (sp - 1) / SMALLEST_PAGE || system_is_readable(address));
}

static uintptr_t read_above(uintptr_t address, uintptr_t sp) {
    return is_above_on_stack(address, sp) ? *(const uintptr_t *)address : 0;
}

static uintptr_t apply(EhRule rule, uintptr_t sp, uintptr_t fp) {
    uintptr_t base = 0;
    if (rule.is_signal_frame ||
        (rule.base == EH_REGISTER_FP && (fp < sp || fp - sp >= LARGEST_FRAME)) ||
        (rule.kind == EH_CFA_SAVED &&
         !is_above_on_stack((rule.base == EH_REGISTER_FP ? fp : sp) + (uintptr_t)rule.offset, sp)))
        return 0;
    return eh_rule_apply(rule, sp, fp, &base) && base - sp - 1 < LARGEST_FRAME ? base : 0;
}

Extent extent_at(Thread *thread, uintptr_t pc, uintptr_t sp, uintptr_t fp) {
    EhRule rule = extent_rule(thread, pc);
    Extent extent = {.pc = pc, .sp = sp, .base = apply(rule, sp, fp)};
    if (extent.base && rule.return_place == EH_RETURN_BELOW_CFA)
        extent.return_address = read_above(extent.base - WORD, sp);
    if (rule.fp_offset == EH_FP_UNCHANGED)
        extent.caller_fp = fp;
    else if (extent.base && rule.fp_offset != EH_FP_ELSEWHERE)
        extent.caller_fp = read_above(extent.base + (uintptr_t)rule.fp_offset, sp);
    else if (extent.base && rule.kind == EH_CFA_SAVED)
        extent.caller_fp = read_above(fp, sp);
    return extent;
}

/* For code without tables: the first copy of the return address, which may be a stale one. There
 * may be none: in a C++ coroutine, clang goes on passing that of the first call. */
static uintptr_t search_for_base(const Frame *frame) {
    uintptr_t sp = (uintptr_t)frame->sp;
    for (uintptr_t slot = sp; frame->return_address && slot - sp < LARGEST_FRAME; slot += WORD) {
        if (slot % SMALLEST_PAGE == 0 && !system_is_readable(slot))
            break;
        /* The top bits of a saved return address may be a signature. */
        if ((uint64_t)(*(const uintptr_t *)slot ^ frame->return_address) << 16 == 0)
            return slot + WORD;
    }
    return sp + WORD;
}

Extent extent_of_call(Thread *thread, const Frame *frame, uintptr_t fp) {
    uintptr_t sp = (uintptr_t)frame->sp;
    if (frame->traits.kind == FRAME_PATCHED)
        return (Extent){frame->function, sp, sp + WORD, frame->site, fp};
    Extent extent = extent_at(thread, frame->site, sp, fp);
    if (!extent.base)
        extent = (Extent){.pc = frame->site, .sp = sp, .base = search_for_base(frame)};
    extent.return_address = extent.return_address ? extent.return_address : frame->return_address;
    return extent;
}

bool extent_go_up(Thread *thread, Extent *extent) {
    if (!extent->base || !extent->return_address)
        return false;
    *extent = extent_at(thread, extent->return_address, extent->base, extent->caller_fp);
    return true;
}

static bool is_same_function(uintptr_t return_address, uintptr_t other) {
    EhFunction function;
    section_begin();
    bool is_found = eh_frame_find_loaded(return_address - 1, &function);
    section_end();
    return is_found && other - 1 - function.start < function.size;
}

bool extent_holds(Thread *thread, const Extent *extent, const Frame *frame) {
    if (frame->traits.kind == FRAME_PATCHED)
        return frame->sp + WORD == extent->base && frame->return_address == extent->return_address;
    if (frame->traits.kind != FRAME_HOOKED || frame->sp + MOST_PUSHED < extent->sp)
        return false;
    if (!extent->base)
        return frame->sp <= extent->sp && extent->sp <= frame->sp + HOOK_ARGUMENTS;
    if (frame->sp >= extent->base || (frame->return_address != extent->return_address &&
                                      !is_same_function(extent->pc, frame->site)))
        return false;
    /* In a recursion, an abandoned call just below has the same return address. */
    uintptr_t base = apply(extent_rule(thread, frame->site), (uintptr_t)frame->sp, 0);
    return base ? base == extent->base
                : frame->sp + HOOK_ARGUMENTS >= extent->sp || !extent_is_entry_hook(frame);
}
