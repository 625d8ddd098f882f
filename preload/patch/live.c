#include "patch/live.h"

#include "names/slots.h"
#include "patch/redirects.h"
#include "patch/restore.h"

#include <string.h>

LiveState live_state;
static List edits;
static size_t traced_count;
static bool is_undone;

/* ---- Noting ---- */

/* As yet it changes nothing. */
static FtEdit edit_at(uintptr_t address, size_t size, FtEditStage stage) {
    FtEdit edit = {.address = address, .size = (uint8_t)size, .stage = stage};
    redirects_read(edit.original, address, size);
    memcpy(edit.patched, edit.original, size);
    return edit;
}

static void add(FtEdit edit) {
    FtEdit *added = list_extend(&edits, 1, sizeof edit);
    if (added)
        *added = edit;
}

static void note_island(uintptr_t island, uintptr_t target) {
    FtEdit edit = edit_at(island, LONG_JUMP_SIZE, FT_EDIT_ISLAND);
    machine_write_jump(edit.patched, LONG_JUMP_SIZE, island, target);
    edit.elsewhere = target;
    add(edit);
}

/* Only the branch's distance changes, which is all of a jump but its first byte. */
static void note_loop(uintptr_t base, const PlanLoop *loop, uintptr_t moved) {
    size_t size = loop->island ? SHORT_JUMP_SIZE : LONG_JUMP_SIZE;
    uintptr_t start = base + loop->branch_end - size;
    uint8_t jump[LONG_JUMP_SIZE];
    machine_write_jump(jump, size, start, loop->island ? base + loop->island : moved);
    FtEdit edit = edit_at(start + 1, size - 1, FT_EDIT_OTHER);
    memcpy(edit.patched, jump + 1, size - 1);
    if (loop->island)
        note_island(base + loop->island, moved);
    add(edit);
}

bool live_note_area(Area *area, const Plan *plan, bool is_hook) {
    size_t earlier = edits.count;
    const PlanLoop *loops = plan->loops.items;
    const AreaSite *site = area->sites;
    LIST_EACH (const PlanEntry, entry, &plan->entries) {
        if (site < area->sites + area->site_count && site->function == entry->function) {
            uintptr_t head = (uintptr_t)area->trampolines + (site - area->sites) * TRAMPOLINE_SIZE;
            for (size_t i = 0; i < entry->loop_count; i++)
                note_loop(area->base, &loops[i], head + TRAMPOLINE_MOVED);
            if (entry->island)
                note_island(area->base + entry->island, head);
            FtEdit edit = edit_at(area->base + site->function + site->skipped, site->size,
                                  is_hook ? FT_EDIT_HOOK : FT_EDIT_OTHER);
            memcpy(edit.patched, site->patched, site->size);
            edit.function = area->base + site->function;
            edit.elsewhere = head + TRAMPOLINE_MOVED;
            add(edit);
            traced_count += !is_hook;
            site++;
        }
        loops += entry->loop_count;
    }
    area->is_temporary = true;
    if (edits.is_short)
        edits.count = earlier;
    return !edits.is_short;
}

/* Some lie in bytes that a function's jump will take, so they are of an earlier stage. */
bool live_note_redirects(void) {
    size_t earlier = edits.count;
    LIST_EACH (const Redirect, redirect, &redirects) {
        FtEdit edit = edit_at(redirect->end - REDIRECT_SIZE, REDIRECT_SIZE, FT_EDIT_HOOK);
        memcpy(edit.original, (const void *)edit.address, REDIRECT_SIZE);
        add(edit);
    }
    if (edits.is_short)
        edits.count = earlier;
    return !edits.is_short;
}

/* Only slots for calls: through the others, a program would see the function's address change. */
void live_note_imports(const Image *image, const PatchImport *imports, size_t count) {
    Exports exports = exports_of(image->map);
    EACH_SLOT (slot, &exports) {
        if (slot.kind != SLOT_FOR_CALLS)
            continue;
        uintptr_t value = *slot.word;
        bool is_unbound = slot.symbol->st_shndx == SHN_UNDEF && image_holds(image, value);
        for (const PatchImport *import = imports; import < imports + count; import++) {
            if ((value != import->original && !is_unbound) || strcmp(slot.name, import->name) != 0)
                continue;
            FtEdit edit = edit_at((uintptr_t)slot.word, sizeof value, FT_EDIT_OTHER);
            memcpy(edit.patched, &import->wrapper, sizeof value);
            add(edit);
        }
    }
}

void live_forget_module(uintptr_t begin, uintptr_t end) {
    size_t kept = 0;
    LIST_EACH (const FtEdit, edit, &edits)
        if (edit->address < begin || edit->address >= end)
            ((FtEdit *)edits.items)[kept++] = *edit;
    edits.count = kept;
}

PatchEdits live_edits(void) {
    return (PatchEdits){edits.items, edits.count, traced_count};
}

/* ---- Undoing ---- */

PatchEdits live_freeze(void) {
    if (live_state != LIVE_OFF)
        live_state = LIVE_FROZEN;
    return live_edits();
}

void live_note_undone(void) {
    is_undone = true;
}

/* Since the freeze, a module may have gone unseen. */
static bool is_made(const FtEdit *edit) {
    return system_is_readable(edit->address & -sizeof(uint64_t)) &&
           system_is_readable((edit->address + edit->size - 1) & -sizeof(uint64_t)) &&
           memcmp((const void *)edit->address, edit->patched, edit->size) == 0;
}

static void undo_import(const FtEdit *edit) {
    uintptr_t original;
    memcpy(&original, edit->original, sizeof original);
    slots_write((uintptr_t *)edit->address, original);
}

/* Hooks, islands, loops and gates stay: they lead to no recording, and cost a jump at most. */
void live_undo(void) {
    live_freeze();
    LIST_EACH (const FtEdit, edit, &edits) {
        if (is_undone || edit->stage != FT_EDIT_OTHER || !is_made(edit))
            continue;
        if (edit->function)
            restore_function(edit->function);
        else if (edit->size == sizeof(uintptr_t))
            undo_import(edit);
    }
    restore_finish();
    is_undone = live_state != LIVE_OFF;
}

void live_forget(bool frees_trampolines) {
    areas_retire(frees_trampolines);
    list_free(&edits);
    edits = (List){0};
    traced_count = 0;
    is_undone = false;
}
