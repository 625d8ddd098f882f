#include "locks/sites.h"

#include <dlfcn.h>

#include "base/arena.h"
#include "base/lock.h"
#include "record/patching.h"
#include "record/pause.h"
#include "stack/extent.h"
#include "store/records.h"

enum {
    WORD = sizeof(uintptr_t),
    MOST_SITES = 1 << 17,
    MOST_DEEP_SITES = MOST_SITES / 2,
    LONGEST_WRAPPER = 256, /* bytes of code */
    AREA = UINT32_MAX,     /* in a key, in place of the inner site */
};

/* The first holds until a module is unloaded; the second, while modules are known. */
Table sites_by_address;
static Table by_definition;
static uint32_t last_site, last_area, unloads_seen;
static Site unknown = {.role = SITE_HOLDS};

bool sites_begin(void) {
    last_site = last_area = 0;
    return table_begin(&sites_by_address) && table_begin(&by_definition);
}

/* ---- Definitions ---- */

static void remember(Thread *thread, TableKey key, uint64_t value) {
    sites_by_address.is_stale |= unloads_seen != modules_unloads;
    unloads_seen = modules_unloads;
    if (!modules_unloading)
        pause_add_to_table(thread, &sites_by_address, key, value);
}

static void describe_function(Site *site, uintptr_t pc) {
    static const char globs[] = "_ZSt*\0_ZNSt*\0_ZNKSt*";
    static uint8_t states[4];
    static const Patterns standard = {globs, 3, states};
    EhFunction function;
    if (!eh_frame_find_loaded(pc, &function))
        return;
    Location start = modules_locate(function.start);
    modules_record_names(start);
    site->rule = eh_frame_rule_in(&function, pc);
    site->is_short = function.size <= LONGEST_WRAPPER;
    site->is_standard = modules_match(start, &standard);
}

static Site *define_site(Thread *thread, uint32_t inner, uintptr_t return_address) {
    uintptr_t pc = patching_real_return(return_address) - 1;
    Location location = modules_locate(pc);
    TableKey key = table_key((uint64_t)location.module_id << 32 | inner, location.offset);
    Site *site = (Site *)(uintptr_t)table_find(&by_definition, key);
    if (site)
        return site;
    if (last_site >= MOST_SITES || !(site = arena_allocate(sizeof *site)))
        return &unknown;
    site->id = ++last_site;
    describe_function(site, pc);
    FtLockSiteRecord record = {site->id, inner, location.module_id, site->is_short,
                               location.offset};
    RECORD(FT_RECORD_LOCK_SITE, record, NULL);
    pause_add_to_table(thread, &by_definition, key, (uintptr_t)site);
    return site;
}

static Site *find_site(Thread *thread, uint32_t inner, uintptr_t pc) {
    TableKey key = sites_key(inner, pc);
    Site *site = (Site *)(uintptr_t)table_find(&sites_by_address, key);
    if (site)
        return site;
    if (last_site >= (inner ? MOST_DEEP_SITES : MOST_SITES))
        return &unknown;
    uint64_t since = pause_begin();
    lock_acquire();
    site = define_site(thread, inner, pc);
    remember(thread, key, (uintptr_t)site);
    lock_release();
    pause_end(thread, since);
    return site;
}

static uint32_t define_area(Thread *thread, uintptr_t lock) {
    Location location = modules_locate(lock);
    FtLockAreaRecord record = {0, location.module_id, lock - location.offset};
    TableKey key = table_key((uint64_t)record.module << 32 | AREA, record.bias);
    if (!(record.id = (uint32_t)table_find(&by_definition, key))) {
        record.id = ++last_area;
        RECORD(FT_RECORD_LOCK_AREA, record, NULL);
        pause_add_to_table(thread, &by_definition, key, record.id);
    }
    return record.id;
}

uint32_t sites_area_of(Thread *thread, uintptr_t lock) {
    struct dl_find_object object;
    if (_dl_find_object((void *)lock, &object) != 0)
        return 0;
    TableKey key = sites_key(AREA, (uintptr_t)object.dlfo_map_start);
    uint32_t id = (uint32_t)table_find(&sites_by_address, key);
    if (!id) {
        uint64_t since = pause_begin();
        lock_acquire();
        remember(thread, key, id = define_area(thread, lock));
        lock_release();
        pause_end(thread, since);
    }
    return id;
}

/* ---- Unwinding ---- */

/* Where a function whose frame ends at `base` keeps its return address, or 0. */
static uintptr_t return_slot(EhRule rule, uintptr_t base) {
#ifdef __aarch64__
    return base && rule.fp_offset < 0 ? base + (uintptr_t)rule.fp_offset + WORD : 0;
#else
    return base && rule.return_place == EH_RETURN_BELOW_CFA ? base - WORD : 0;
#endif
}

static uintptr_t read_return(uintptr_t slot) {
#ifdef __aarch64__
    return *(const uintptr_t *)slot << 16 >> 16; /* the top bits may be a signature */
#else
    return *(const uintptr_t *)slot;
#endif
}

/* Each of these moves to the caller, and returns the slot that led there; or 0. */

/* The tables of a function that has been seen to return need no checking. */
ALWAYS_INLINE uintptr_t go_up_quickly(const Site *site, Caller *at) {
    EhRule rule = site->rule;
    uintptr_t from = eh_rule_origin(rule, at->sp, at->fp);
    if (site->role != SITE_PASSES_ON || rule.kind != EH_CFA_REGISTER || !from ||
        rule.fp_offset == EH_FP_ELSEWHERE)
        return 0;
    uintptr_t base = from + (uintptr_t)rule.offset, slot = return_slot(rule, base);
    if (slot) {
        at->fp = rule.fp_offset ? *(const uintptr_t *)(base + (uintptr_t)rule.fp_offset) : at->fp;
        at->pc = read_return(slot);
        at->sp = base;
    }
    return slot;
}

static uintptr_t go_up(Thread *thread, const Site *site, Caller *at) {
    uintptr_t slot = go_up_quickly(site, at);
    if (slot)
        return slot;
    Extent extent = extent_at(thread, patching_real_return(at->pc), at->sp, at->fp);
    slot = return_slot(site->rule, extent.base);
    if (!slot || !(extent.return_address || system_is_readable(slot)))
        return 0;
    *at = (Caller){read_return(slot), extent.base, extent.caller_fp};
    return at->pc ? slot : 0;
}

uint32_t sites_unwind(Locker *locker, const Caller *caller, uintptr_t lock) {
    Candidates *candidates = &locker->candidates;
    Caller at = *caller;
    uint32_t id = 0, count = 0;
    for (uint32_t depth = 0; depth < FT_MOST_SITE_FRAMES; depth++) {
        Site *site = find_site(locker->thread, id, at.pc);
        id = site->id ? site->id : id;
        if (site->role == SITE_HOLDS)
            break;
        uintptr_t slot = go_up(locker->thread, site, &at);
        if (lock && (count || site->role == SITE_UNDECIDED)) {
            candidates->frames[count++] = (typeof(*candidates->frames)){site, slot, at.pc};
            candidates->count = count;
            candidates->lock = lock;
            candidates->is_of_condition = false;
        }
        if (!slot)
            break;
    }
    if (count)
        candidates->site = id;
    return id;
}

static OPAQUE uint32_t unwind_from(Locker *locker, uintptr_t pc, uintptr_t sp, uintptr_t fp,
                                   uintptr_t lock) {
    return sites_unwind(locker, &(Caller){pc, sp, fp}, lock);
}

uint32_t sites_follow(Locker *locker, const Site *site, uintptr_t pc, uintptr_t sp, uintptr_t fp,
                      uintptr_t lock) {
    for (Caller at = {pc, sp, fp}; site && go_up_quickly(site, &at);) {
        site = (Site *)(uintptr_t)table_find(&sites_by_address, sites_key(site->id, at.pc));
        if (LIKELY(site && site->role == SITE_HOLDS && site->id))
            return site->id;
    }
    return unwind_from(locker, pc, sp, fp, lock);
}

/* ---- Finding the holder ---- */

/* A call that has returned leaves its slot to its caller's next one. That of a caller who jumps to
 * the release is the last word of the stack. */
static bool has_returned(uintptr_t slot, uintptr_t return_address, uintptr_t sp) {
    return slot &&
           (slot + WORD < sp || !system_is_readable(slot) ||
            patching_real_return(read_return(slot)) != patching_real_return(return_address));
}

void sites_find_holder(Locker *locker, uint32_t site, const Caller *releaser) {
    Candidates *candidates = &locker->candidates;
    candidates->lock = 0;
    if (site != candidates->site)
        return;
    uint64_t since = pause_begin();
    uint32_t holder = candidates->count;
    while (holder > 0 && !has_returned(candidates->frames[holder - 1].slot,
                                       candidates->frames[holder - 1].return_address, releaser->sp))
        holder--;
    uint32_t release = sites_unwind(locker, releaser, 0);
    for (uint32_t i = 0; i < candidates->count; i++) {
        Site *frame = candidates->frames[i].site;
        bool passes_on = candidates->frames[i].slot && (i < holder || frame->is_standard);
        FtLockRoleRecord record = {frame->id, i < holder ? 0 : release};
        if (frame->role == SITE_UNDECIDED && (i < holder ? frame->is_short : release != 0))
            RECORD(FT_RECORD_LOCK_ROLE, record, NULL);
        if (frame->role == SITE_UNDECIDED)
            frame->role = passes_on ? SITE_PASSES_ON : SITE_HOLDS;
        if (!passes_on)
            break;
    }
    pause_end(locker->thread, since);
}
