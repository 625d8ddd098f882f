#include "patch/modules.h"

#include "base/text.h"
#include "patch/gates.h"
#include "patch/imports.h"
#include "patch/live.h"
#include "patch/patcher.h"
#include "patch/plan.h"
#include "patch/stubs.h"

#include <string.h>
#include <sys/single_threaded.h>

typedef struct {
    const struct link_map *map;
    uint64_t identity;
    uintptr_t begin, end;
    Area *area; /* NULL if it is as it was loaded */
    bool is_present;
} Module;

static List modules;
static const struct r_debug_extended *first_namespace;
static bool is_hooked;

/* Every change since the last look has been announced: a new module cannot have run yet. Cleared
 * without the lock, by a thread that holds the loader's. */
static bool is_in_step;

static bool is_loader_at_rest(void) {
    EACH_NAMESPACE (space)
        if (space->base.r_state != RT_CONSISTENT)
            return false;
    return true;
}

static uint64_t identity_of(const struct link_map *map) {
    return text_hash(map->l_name) ^ map->l_addr ^ (uintptr_t)map->l_ld << 16;
}

/* The same file, loaded again unseen, can have the same address and link map, but not our jumps. A
 * debugger's breakpoint takes only the first byte of one. */
static bool has_lost_patches(const Area *area) {
    for (const AreaSite *site = area->sites; site < area->sites + area->site_count; site++) {
        const uint8_t *code = (const uint8_t *)(area->base + site->function + site->skipped);
        if (memcmp(code + 1, site->patched + 1, site->size - 1) == 0 && *code != *site->original)
            return false;
    }
    return true;
}

/* Modules are asked for in much the order in which they were added. */
static Module *find_module(const struct link_map *map) {
    static size_t next;
    Module *all = modules.items;
    for (size_t tried = 0; tried < modules.count; tried++) {
        Module *module = &all[next++ % modules.count];
        if (module->map == map)
            return module;
    }
    return NULL;
}

static void forget_missing(bool is_announced) {
    LIST_EACH (Module, module, &modules)
        module->is_present = false;
    EACH_NAMESPACE (space)
        for (const struct link_map *map = space->base.r_map; map; map = map->l_next) {
            Module *module = find_module(map);
            if (module)
                module->is_present =
                    is_announced || (module->identity == identity_of(map) &&
                                     !(module->area && has_lost_patches(module->area)));
        }
    size_t kept = 0;
    LIST_EACH (Module, module, &modules) {
        if (module->is_present) {
            ((Module *)modules.items)[kept++] = *module;
            continue;
        }
        /* The loader is listed in every namespace, and outlives all but the first. */
        bool had_gates = false;
        if (_r_debug.r_brk < module->begin || _r_debug.r_brk >= module->end) {
            had_gates = gates_forget_module(module->begin, module->end);
            stubs_release(module->begin, module->end);
            live_forget_module(module->begin, module->end);
        }
        if (module->area)
            area_free(module->area);
        if (module->area || had_gates)
            patch_host.module_gone(module->begin, module->end);
    }
    modules.count = kept;
}

static void add_module(const struct link_map *map, bool is_idle) {
    Module *module = list_extend(&modules, 1, sizeof *module);
    if (!module)
        return;
    *module = (Module){.map = map, .identity = identity_of(map)};
    Image image;
    if (!map->l_ld || !image_open(&image, map))
        return;
    module->begin = image.begin;
    module->end = image.end;
    module->area = patcher_take_module(&image, is_idle);
    stubs_forget_refusals();
}

/* The lists hold still meanwhile: either this thread is inside the loader, or the process is still
 * starting, or a thread that wants to change them is waiting in modules_loader_event(). */
static void catch_up(void) {
    if (live_state == LIVE_FROZEN || !is_loader_at_rest())
        return;
    bool is_announced = __atomic_load_n(&is_in_step, __ATOMIC_RELAXED);
    forget_missing(is_announced);
    size_t earlier = modules.count;
    EACH_NAMESPACE (space)
        for (const struct link_map *map = space->base.r_map; map; map = map->l_next) {
            if (find_module(map))
                continue;
            if (modules.count == earlier)
                imports_begin_group(map);
            add_module(map, is_announced || __libc_single_threaded);
        }
    gates_guess_definitions();
    plan_rest();
    __atomic_store_n(&is_in_step, is_hooked, __ATOMIC_RELAXED);
}

void modules_loader_event(void) {
    if (!patch_host.begin()) {
        __atomic_store_n(&is_in_step, false, __ATOMIC_RELAXED);
        return;
    }
    catch_up();
    patch_host.end();
}

/* Takes the place of _dl_find_object(), which is how libgcc finds unwind tables. A thunk's third
 * argument is the function as it was. */
static int find_object(void *pc, struct dl_find_object *object, typeof(_dl_find_object) *original) {
    return areas_find_object((uintptr_t)pc, object) ? 0 : original(pc, object);
}

void modules_patch_new(void) {
    if (__atomic_load_n(&is_in_step, __ATOMIC_RELAXED) || !patch_host.begin())
        return;
    bool is_first = !first_namespace;
    if (is_first) {
        first_namespace = dynamic_first_namespace();
        is_hooked =
            patcher_take_function(first_namespace->base.r_brk, (uintptr_t)machine_loader_thunk);
    }
    catch_up();
    if (is_first && __libc_single_threaded)
        patcher_take_function((uintptr_t)_dl_find_object, (uintptr_t)find_object);
    patch_host.end();
}

PatchEdits modules_plan_live(const PatchImport *imports, size_t count) {
    first_namespace = dynamic_first_namespace();
    live_state = LIVE_PLANNING;
    modules.count = 0;
    is_hooked = is_in_step =
        is_loader_at_rest() &&
        patcher_take_function(first_namespace->base.r_brk, (uintptr_t)machine_loader_thunk);
    if (is_hooked)
        catch_up();
    if (!modules.count)
        return (PatchEdits){0};
    patcher_take_function((uintptr_t)_dl_find_object, (uintptr_t)find_object);
    for (const struct link_map *map = first_namespace->base.r_map; map; map = map->l_next) {
        Image image;
        if (patcher_open_image(&image, (uintptr_t)map->l_ld) &&
            !image_holds(&image, patch_host.enter_thunk))
            live_note_imports(&image, imports, count);
    }
    live_state = LIVE_ON;
    return live_edits();
}
