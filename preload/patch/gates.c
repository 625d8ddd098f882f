#include "patch/gates.h"

#include "patch/apply.h"
#include "patch/known.h"
#include "patch/uses.h"

#include <sys/auxv.h>

#define EACH_GATE(gate, set)                                                                       \
    for (Gate * (gate) = gates_of(set); (gate) != gates_of(set) + (set)->count; (gate)++)

List gate_sets;

/* The modules that the program started with come first in the loader's list, and in every scope. */
static size_t initial_count;

/* The shim's wrappers and the vDSO stand in for functions of libc, which is what the source meant.
 */
static bool is_stand_in(const Image *image) {
    return image_holds(image, patch_host.enter_thunk) ||
           image_holds(image, getauxval(AT_SYSINFO_EHDR));
}

/* ---- Guessing, for slots that are bound lazily or lead to a stand-in ---- */

typedef struct {
    const struct link_map *map;
    Exports exports;
} Candidate;

static void list_namespace(List *candidates, const struct link_map *map) {
    while (map->l_prev)
        map = map->l_prev;
    if (candidates->count && ((const Candidate *)candidates->items)->map == map)
        return;
    for (candidates->count = 0; map; map = map->l_next) {
        Image image;
        bool may_define = map->l_ld && image_open(&image, map) && !is_stand_in(&image);
        LIST_ADD(candidates, Candidate, map, may_define ? exports_of(map) : (Exports){0});
    }
}

/* What was loaded between the start and the caller's group is searched last: it may be local. */
static Definition guess(const List *candidates, size_t group, SymbolName name) {
    const Candidate *all = candidates->items;
    uint32_t hash = exports_hash(name.name);
    Definition found = {0};
    for (int is_last = 0; is_last < 2; is_last++)
        for (size_t i = 0; i < candidates->count && !found.address; i++)
            if ((i >= initial_count && i < group) == is_last)
                found = exports_find(&all[i].exports, name, hash);
    return found;
}

static void guess_for_set(const GateSet *set, List *candidates) {
    list_namespace(candidates, set->map);
    size_t group = 0;
    while (group < candidates->count && ((Candidate *)candidates->items)[group].map != set->group)
        group++;
    EACH_GATE (gate, set)
        if (!gate->definition.address)
            gate->definition = guess(candidates, group, gate->name);
}

void gates_guess_definitions(void) {
    for (const struct link_map *map = initial_count ? NULL : _r_debug.r_map; map; map = map->l_next)
        initial_count++;
    List candidates = {0};
    LIST_EACH (const GateSet, set, &gate_sets)
        if (set->count)
            guess_for_set(set, &candidates);
    list_free(&candidates);
}

/* ---- At a call ---- */

static const GateSet *set_holding(uintptr_t address) {
    LIST_EACH (const GateSet, set, &gate_sets)
        if (address >= set->begin && address < set->end)
            return set;
    return NULL;
}

static bool open_image_at(Image *image, uintptr_t address) {
    struct dl_find_object object;
    return _dl_find_object((void *)address, &object) == 0 &&
           image_open(image, object.dlfo_link_map);
}

/* Returns the code that the slot leads to, or 0 if that says nothing yet. */
static uintptr_t learn_from_slot(Gate *gate, const GateSet *set) {
    uintptr_t target = *gate->slot;
    Image image;
    if (!open_image_at(&image, target) || is_stand_in(&image))
        return 0;
    Exports exports = exports_of(image.map);
    Definition own = exports_find(&exports, gate->name, exports_hash(gate->name.name));
    /* The caller's own PLT, before binding; or an executable's, as the function's address. */
    if (own.address != target && (image.map == set->map || (image.is_executable && !own.address)))
        return 0;
    if (own.address || !gate->definition.is_indirect)
        gate->definition = own.address ? own : (Definition){.address = target};
    return target;
}

static bool has_own_patch(uintptr_t function) {
    const Area *area;
    const AreaSite *site = areas_site_of(function, &area);
    return site && site->is_traced && function != (uintptr_t)_dl_find_object;
}

/* A resolver may be run any number of times, but few programs expect it: so only for a reason. */
static uintptr_t find_implementation(const Gate *gate, bool is_needed) {
    uintptr_t function = gate->definition.address;
    if (!gate->definition.is_indirect)
        return function;
    return is_needed || set_holding(function) ? ((uintptr_t(*)(void))function)() : 0;
}

static FtTiming judge_timing(const Gate *gate, const Image *image) {
    FtTiming timing = known_import_timing(gate->name.name);
    if (timing != FT_TIMED || !image_holds(image, gate->implementation))
        return timing;
    /* A sanitizer's interceptors pass their return address on in ways that cannot be followed. */
    return known_module(image) == FT_REFUSED_TOOL ? FT_UNTIMED_READS_RETURN
                                                  : uses_judge_callee(image, gate->implementation);
}

static PatchCallee describe(const Gate *gate) {
    return (PatchCallee){.name = gate->name.name,
                         .function = gate->definition.address,
                         .implementation = gate->implementation,
                         .timing = gate->timing};
}

static PatchCallee identify(uintptr_t moved, bool needs_implementation) {
    Gate *gate = (Gate *)machine_gate_way(moved);
    const GateSet *set = set_holding((uintptr_t)gate->slot);
    if (!set)
        return (PatchCallee){.is_certain = true};
    uintptr_t earlier = gate->implementation, target = learn_from_slot(gate, set);
    bool is_certain = target || gate->was_looked_at;
    gate->was_looked_at = true;

    Image image;
    const GateSet *owner = set_holding(gate->definition.address);
    if (owner == set || (owner && owner->has_hooks) ||
        !open_image_at(&image, gate->definition.address))
        return (PatchCallee){.is_certain = is_certain};
    gate->implementation = target ? target : find_implementation(gate, needs_implementation);
    if (has_own_patch(gate->implementation))
        return (PatchCallee){.is_certain = is_certain};
    /* The resolver is traced too, and has its own calls. */
    if (gate->implementation && has_own_patch(gate->definition.address))
        gate->definition = (Definition){.address = gate->implementation};
    if (!earlier || gate->implementation != earlier)
        gate->timing = judge_timing(gate, &image);
    PatchCallee callee = describe(gate);
    callee.map = image.map;
    callee.is_certain = is_certain;
    return callee;
}

static void open_gate(Gate *gate, uintptr_t moved) {
    __atomic_store_n(&gate->way.next, moved, __ATOMIC_RELEASE);
}

/* The gate reads its thunk first, so it never has the new one with the old function. */
static void lead(uintptr_t moved, uintptr_t thunk) {
    Gate *gate = (Gate *)machine_gate_way(moved);
    if (!thunk)
        return open_gate(gate, moved);
    gate->way.function = gate->definition.address;
    __atomic_store_n(&gate->way.thunk, thunk, __ATOMIC_RELEASE);
}

static bool find_callee(uintptr_t function, PatchCallee *callee) {
    if (!gate_sets.count || has_own_patch(function))
        return false;
    LIST_EACH (const GateSet, set, &gate_sets)
        EACH_GATE (gate, set)
            if (gate->definition.address == function && gate->was_looked_at) {
                *callee = describe(gate);
                return true;
            }
    return false;
}

const PatchGates gates_for_host = {identify, lead, find_callee};

/* ---- Ending ---- */

static uintptr_t code_of(const GateSet *set, const Gate *gate) {
    return (uintptr_t)set->area->trampolines + (size_t)(gate - gates_of(set)) * TRAMPOLINE_SIZE;
}

bool gates_open(uintptr_t function) {
    bool is_any = false;
    LIST_EACH (const GateSet, set, &gate_sets)
        EACH_GATE (gate, set)
            if (gate->definition.address == function) {
                open_gate(gate, code_of(set, gate) + GATE_MOVED);
                is_any = true;
            }
    return is_any;
}

void gates_open_all(void) {
    LIST_EACH (const GateSet, set, &gate_sets)
        EACH_GATE (gate, set)
            open_gate(gate, code_of(set, gate) + GATE_MOVED);
}

void gates_forget_all(void) {
    list_free(&gate_sets);
    initial_count = 0;
}

bool gates_forget_module(uintptr_t begin, uintptr_t end) {
    size_t kept = 0, count = gate_sets.count;
    LIST_EACH (GateSet, set, &gate_sets) {
        if (set->begin == begin) {
            if (set->area)
                area_free(set->area);
            continue;
        }
        /* The loader keeps what a slot is bound to, so this was a guess. */
        EACH_GATE (gate, set)
            if (gate->definition.address >= begin && gate->definition.address < end)
                gate->definition = (Definition){0};
        ((GateSet *)gate_sets.items)[kept++] = *set;
    }
    gate_sets.count = kept;
    return kept != count;
}
