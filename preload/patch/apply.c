#include "patch/apply.h"

#include "patch/live.h"
#include "patch/redirects.h"

#include <string.h>
#include <sys/mman.h>

PatchHost patch_host;

enum { TRACING_THUNK, LOOP_THUNK, UNWRAPPING_THUNK, VALUES_THUNK, VALUES_LOOP_THUNK, NO_THUNK };

static uintptr_t trampoline_of(const Area *area, size_t site) {
    return (uintptr_t)area->trampolines + site * TRAMPOLINE_SIZE;
}

static bool add_site(Area *area, const PlanEntry *entry, const PlanLoop *loops, int thunk) {
    Move move = {.function = area->base + entry->function,
                 .skipped = entry->skipped,
                 .moved = entry->moved,
                 .address = trampoline_of(area, area->site_count),
                 .thunk = &area->thunks[thunk]};
    if (!machine_write_trampoline((uint8_t *)move.address, &move))
        return false;

    AreaSite *site = &area->sites[area->site_count++];
    uintptr_t address = move.function + move.skipped;
    *site = (AreaSite){.function = entry->function,
                       .skipped = entry->skipped,
                       .size = entry->island ? SHORT_JUMP_SIZE : LONG_JUMP_SIZE,
                       .is_traced = *move.thunk != (uintptr_t)machine_unwrap_thunk};
    redirects_read(site->original, address, site->size);
    machine_write_jump(site->patched, site->size, address,
                       entry->island ? area->base + entry->island : move.address);
    if (entry->island)
        area_add_island(area, entry->island);
    for (size_t i = 0; i < entry->loop_count; i++)
        if (loops[i].island)
            area_add_island(area, loops[i].island);
    return true;
}

/* Every function with hooks reads its return address, for them; and none makes a tail call. */
static int choose_thunk(const Area *area, const Image *image, const PlanEntry *entry,
                        FunctionFilter *wants) {
    uintptr_t function = area->base + entry->function;
    if (entry->reads_return && !image->ignores_hooks)
        return UNWRAPPING_THUNK;
    if (wants && !wants(area->map, function))
        return NO_THUNK;
    if (area->thunks[TRACING_THUNK] == patch_host.enter_thunk && patch_host.takes_values &&
        patch_host.takes_values(function))
        return entry->may_loop ? VALUES_LOOP_THUNK : VALUES_THUNK;
    return image->is_for_values ? NO_THUNK : entry->may_loop ? LOOP_THUNK : TRACING_THUNK;
}

static void fill_area(Area *area, const Plan *plan, const Image *image, FunctionFilter *wants,
                      PatchReport *report) {
    const PlanLoop *loops = plan->loops.items;
    LIST_EACH (const PlanEntry, entry, &plan->entries) {
        int thunk = choose_thunk(area, image, entry, wants);
        /* It is led to a thunk of the patcher's own instead: see modules.c. */
        if (area->base + entry->function == (uintptr_t)_dl_find_object &&
            area->thunks[TRACING_THUNK] == patch_host.enter_thunk)
            report->left[FT_LEFT_ALONE_CONVENTION]++;
        else if (thunk == NO_THUNK)
            report->left[FT_LEFT_ALONE_EXCLUDED]++;
        else if (!add_site(area, entry, loops, thunk))
            report->left[FT_LEFT_ALONE_UNMOVABLE]++;
        else if (thunk == UNWRAPPING_THUNK)
            report->left[FT_LEFT_ALONE_READS_RETURN]++;
        else
            report->patched++;
        loops += entry->loop_count;
    }
}

/* One call is cheaper than a fault for each page, where nearly every page will be written. */
static void populate(uintptr_t begin, uintptr_t end) {
    begin &= -(uintptr_t)PAGE_BYTES;
    SYSTEM_CALL(madvise, begin, end - begin, MADV_POPULATE_WRITE);
}

static void copy_pages_of_sites(const Area *area) {
    for (size_t first = 0, last = 0; first < area->site_count; first = ++last) {
        while (last + 1 < area->site_count && area->sites[last + 1].function / PAGE_BYTES <=
                                                  area->sites[last].function / PAGE_BYTES + 1)
            last++;
        if (area->sites[last].function - area->sites[first].function > PAGE_BYTES)
            populate(area->base + area->sites[first].function,
                     area->base + area->sites[last].function);
    }
}

/* With one store where that is possible, and never by memcpy(), which may be what is changed. */
static void write_site(uintptr_t address, const AreaSite *site) {
    size_t offset = address % sizeof(uint64_t);
    if (offset + site->size > sizeof(uint64_t)) {
        for (size_t i = 0; i < site->size; i++)
            ((volatile uint8_t *)address)[i] = site->patched[i];
        return;
    }
    volatile uint64_t *word = (volatile uint64_t *)(address - offset);
    uint64_t changes = 0;
    for (size_t i = 0; i < site->size; i++)
        changes |= (uint64_t)(site->original[i] ^ site->patched[i]) << 8 * (offset + i);
    *word ^= changes;
}

static void write_island(uintptr_t island, uintptr_t target) {
    machine_write_jump((uint8_t *)island, LONG_JUMP_SIZE, island, target);
}

static void write_loop(uintptr_t base, const PlanLoop *loop, uintptr_t moved) {
    if (loop->island) {
        write_island(base + loop->island, moved);
        machine_retarget(base + loop->branch_end, SHORT_JUMP_SIZE, base + loop->island);
    } else {
        machine_retarget(base + loop->branch_end, LONG_JUMP_SIZE, moved);
    }
}

static void write_code(const Area *area, const Plan *plan) {
    const PlanLoop *loops = plan->loops.items;
    size_t site = 0;
    LIST_EACH (const PlanEntry, entry, &plan->entries) {
        if (site < area->site_count && area->sites[site].function == entry->function) {
            uintptr_t trampoline = trampoline_of(area, site);
            for (size_t i = 0; i < entry->loop_count; i++)
                write_loop(area->base, &loops[i], trampoline + TRAMPOLINE_MOVED);
            if (entry->island)
                write_island(area->base + entry->island, trampoline);
            write_site(area->base + entry->function + entry->skipped, &area->sites[site++]);
        }
        loops += entry->loop_count;
    }
}

static bool install(Area *area, const Plan *plan, const Image *image) {
    if (!area_publish(area, image))
        return false;
    bool is_hook = area->thunks[TRACING_THUNK] != patch_host.enter_thunk;
    if (live_state != LIVE_OFF && !live_note_area(area, plan, is_hook))
        return false;
    if (live_state == LIVE_PLANNING)
        return true;
    bool is_writable = image_protect_code(image, PROT_READ | PROT_WRITE);
    if (is_writable) {
        copy_pages_of_sites(area);
        write_code(area, plan);
    }
    image_protect_code(image, 0);
    return is_writable;
}

static Area *refuse(PatchReport *report, FtPatchRefusal refusal) {
    report->refusal = refusal;
    report->patched = 0;
    memset(report->left, 0, sizeof report->left);
    return NULL;
}

Area *apply_plan(const Plan *plan, const Image *image, uintptr_t thunk, FunctionFilter *wants,
                 PatchReport *report) {
    memcpy(report->left, plan->left, sizeof report->left);
    size_t count = plan->entries.count;
    if (!count)
        return NULL;
    Area *area = area_new(image, count, count + plan->loops.count);
    if (!area)
        return refuse(report, FT_REFUSED_NO_MEMORY);
    if (!wants && !image->is_for_values)
        populate((uintptr_t)area->thunks, (uintptr_t)area->islands);
    area->thunks[TRACING_THUNK] = thunk;
    area->thunks[LOOP_THUNK] = thunk == patch_host.enter_thunk ? patch_host.loop_thunk : thunk;
    area->thunks[UNWRAPPING_THUNK] = (uintptr_t)machine_unwrap_thunk;
    area->thunks[VALUES_THUNK] = patch_host.values_thunk;
    area->thunks[VALUES_LOOP_THUNK] = patch_host.values_loop_thunk;
    fill_area(area, plan, image, wants, report);
    bool is_empty = !area->site_count;
    if (!is_empty && install(area, plan, image))
        return area;
    area_free(area);
    return is_empty ? NULL : refuse(report, FT_REFUSED_NOT_WRITABLE);
}
