#include "patch/imports.h"

#include "base/text.h"
#include "names/slots.h"
#include "patch/apply.h"
#include "patch/gates.h"
#include "patch/known.h"
#include "patch/live.h"
#include "patch/redirects.h"
#include "patch/symbols.h"
#include "patch/uses.h"

#include <string.h>
#include <sys/mman.h>

static const struct link_map *group;

void imports_begin_group(const struct link_map *first) {
    group = first;
}

static void look_for_hooks(const Elf64_Sym *symbol, const char *name, void *has_hooks) {
    if (symbol->st_shndx == SHN_UNDEF && known_symbol(symbol, name) == FT_REFUSED_HOOKS)
        *(bool *)has_hooks = true;
}

bool imports_have_hooks(const Image *image) {
    bool has_hooks = false;
    symbols_visit_dynamic(image, look_for_hooks, &has_hooks);
    return has_hooks;
}

static bool may_be_function(const Elf64_Sym *symbol) {
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE;
}

static bool is_of_function(const Slot *slot) {
    return may_be_function(slot->symbol) && !known_as_plumbing(slot->name);
}

static void list_imports(List *imports, const Image *image, const Exports *exports) {
    EACH_SLOT (slot, exports) {
        if (slot.kind == SLOT_IN_DATA || !is_of_function(&slot))
            continue;
        const Elf64_Sym *symbol = slot.symbol;
        bool is_public =
            slot.kind == SLOT_FOR_CALLS && symbol->st_shndx == SHN_UNDEF && symbol->st_value;
        LIST_ADD(imports, Import, .slot = (uintptr_t)slot.word,
                 .public_entry = is_public ? image->bias + symbol->st_value : 0,
                 .symbol = slot.index, .takes_three = known_to_take_three(slot.name),
                 .escapes = is_public);
    }
}

static size_t number_gates(const List *uses) {
    uint32_t count = 0;
    LIST_EACH (const Use, use, uses)
        if (!use->import->gate)
            use->import->gate = ++count;
    return count;
}

static uintptr_t code_for(const Area *area, const Import *import) {
    return (uintptr_t)area->trampolines + (size_t)(import->gate - 1) * TRAMPOLINE_SIZE;
}

static bool write_gates(Area *area, const List *imports, const Exports *exports) {
    bool is_done = true;
    LIST_EACH (const Import, import, imports) {
        if (!import->gate)
            continue;
        Gate *gate = (Gate *)area->data + import->gate - 1;
        *gate = (Gate){.way.thunk = patch_host.gate_thunk,
                       .slot = (const uintptr_t *)import->slot,
                       .name = exports_name(exports, import->symbol)};
        is_done &= machine_write_gate((uint8_t *)code_for(area, import), &gate->way, import->slot,
                                      import->public_entry);
    }
    return is_done;
}

static bool list_redirects(const Area *area, const List *uses) {
    LIST_EACH (const Use, use, uses) {
        uintptr_t code = code_for(area, use->import);
        const Gate *gate = (const Gate *)area->data + use->import->gate - 1;
        LIST_ADD(&redirects, Redirect, use->end,
                 use->kind == USE_THROUGH_SLOT ? (uintptr_t)&gate->way.next
                 : use->kind == USE_LOAD       ? code + GATE_ADDRESS
                                               : code);
    }
    return !redirects.is_short;
}

/* A register may hold a gate's address for any time after an attachment has ended. */
static bool may_be_held(const List *uses) {
    LIST_EACH (const Use, use, uses)
        if (use->kind == USE_LOAD)
            return true;
    return false;
}

static bool install(Area *area, const Image *image, const List *uses) {
    if (!area_publish(area, image) || (live_state != LIVE_OFF && !live_note_redirects()))
        return false;
    area->is_temporary = live_state != LIVE_OFF && !may_be_held(uses);
    if (live_state == LIVE_PLANNING)
        return true;
    bool is_writable = image_protect_code(image, PROT_READ | PROT_WRITE);
    LIST_EACH (const Redirect, redirect, &redirects)
        if (is_writable)
            machine_retarget(redirect->end, LONG_JUMP_SIZE, redirect->target);
    image_protect_code(image, 0);
    return is_writable;
}

static FtPatchRefusal make_gates(GateSet *set, const Image *image, const Exports *exports,
                                 const List *imports, const List *uses) {
    size_t count = number_gates(uses);
    if (!count)
        return FT_ACCEPTED;
    Area *area = area_new_for_gates(image, count, count * sizeof(Gate));
    if (!area)
        return FT_REFUSED_NO_MEMORY;
    FtPatchRefusal refusal = FT_ACCEPTED;
    if (!write_gates(area, imports, exports) || !list_redirects(area, uses))
        refusal = FT_REFUSED_NO_MEMORY;
    else if (!install(area, image, uses))
        refusal = FT_REFUSED_NOT_WRITABLE;
    if (refusal) {
        list_free(&redirects);
        area_free(area);
    } else {
        set->area = area;
        set->count = count;
    }
    return refusal;
}

static void add_escaping(Text *list, const Exports *exports, uint32_t index) {
    const Elf64_Sym *symbol = &exports->symbols[index];
    const char *name = exports->names + symbol->st_name;
    /* A symbol without a type is one that the linker did not find. */
    if (symbol->st_shndx != SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) == STT_NOTYPE)
        return;
    if (list->length + strlen(name) + sizeof " ... " < list->capacity)
        TEXT_ADD(list, name, " ");
    else if (!strstr(list->chars, "... "))
        TEXT_ADD(list, "... ");
}

/* Tables of functions, and those of C++ classes, have pointers that come from no slot of the GOT.
 */
static void list_escaping(Text *list, const Exports *exports, const List *imports) {
    LIST_EACH (const Import, import, imports)
        if (import->escapes)
            add_escaping(list, exports, import->symbol);
    uint32_t latest = 0;
    EACH_SLOT (slot, exports)
        if (slot.kind == SLOT_IN_DATA && slot.index != latest && is_of_function(&slot))
            add_escaping(list, exports, latest = slot.index);
}

static FtPatchRefusal lead_calls(GateSet *set, const Image *image, Text *escaping) {
    Exports exports = exports_of(image->map);
    List imports = {0}, uses = {0};
    list_imports(&imports, image, &exports);
    FtPatchRefusal refusal = FT_REFUSED_NO_MEMORY;
    if (!imports.is_short && uses_find(&uses, image, &imports))
        refusal = make_gates(set, image, &exports, &imports, &uses);
    list_escaping(escaping, &exports, &imports);
    list_free(&imports);
    list_free(&uses);
    return refusal;
}

void imports_take(const Image *image, bool has_hooks, FtPatchRefusal refusal) {
    static char escaping[8192];
    escaping[0] = '\0';
    GateSet *set = list_extend(&gate_sets, 1, sizeof *set);
    if (set)
        *set = (GateSet){.map = image->map,
                         .begin = image->begin,
                         .end = image->end,
                         .has_hooks = has_hooks,
                         .group = group};
    if (!refusal)
        refusal = set ? lead_calls(set, image, &TEXT_IN(escaping)) : FT_REFUSED_NO_MEMORY;
    patch_host.report_imports(image->path, refusal, escaping);
}
