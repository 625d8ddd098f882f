#include "entry/bindings.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/single_threaded.h>

#include "base/fork_wiped.h"
#include "base/lock.h"
#include "base/own_code.h"
#include "base/section.h"
#include "entry/hooks.h"
#include "names/elf_image.h"
#include "names/slots.h"
#include "store/records.h"

#define ENTER "__cyg_profile_func_enter"
#define EXIT "__cyg_profile_func_exit"

typedef enum {
    BOUND_TO_NOTHING, /* the module calls no hooks */
    BOUND_LAZILY,     /* and has made no call yet */
    BOUND_TO_US,
    BOUND_TO_LIBC,
    BOUND_TO_OTHER,
} Binding;

/* A slot that is not bound yet may then be meant for those. */
static bool others_have_hooks;

static uintptr_t own_hook(const struct link_map *map) {
    return exports_address(map, ENTER, NULL);
}

static bool is_slot_for(const Slot *slot, const char *name) {
    return slot->kind != SLOT_IN_DATA && strcmp(slot->name, name) == 0;
}

/* NULL if it has none. */
static const uintptr_t *first_enter_slot(const struct link_map *map) {
    Exports exports = exports_of(map);
    EACH_SLOT (slot, &exports)
        if (is_slot_for(&slot, ENTER))
            return slot.word;
    return NULL;
}

static bool has_enter_symbol(const struct link_map *map) {
    Exports exports = exports_of(map);
    for (size_t i = exports_count(&exports); i-- > 1;)
        if (strcmp(exports.names + exports.symbols[i].st_name, ENTER) == 0)
            return true;
    return false;
}

static Binding binding_of(const struct link_map *map) {
    uintptr_t own = own_hook(map);
    if (own && (own_code_holds(own) || exports_is_libc(map)))
        return BOUND_TO_NOTHING;
    const uintptr_t *slot = first_enter_slot(map);
    if (!slot)
        return own ? BOUND_TO_OTHER : BOUND_TO_NOTHING;
    struct dl_find_object target;
    if (own_code_holds(*slot))
        return BOUND_TO_US;
    if (*slot == own || _dl_find_object((void *)*slot, &target) != 0)
        return BOUND_TO_OTHER;
    if (target.dlfo_link_map == map)
        return BOUND_LAZILY;
    return exports_is_libc(target.dlfo_link_map) ? BOUND_TO_LIBC : BOUND_TO_OTHER;
}

static bool bind_hook(const struct link_map *map, const char *name, uintptr_t hook) {
    Exports exports = exports_of(map);
    bool is_bound = true;
    EACH_SLOT (slot, &exports)
        if (is_slot_for(&slot, name))
            is_bound &= slots_write(slot.word, hook);
    return is_bound;
}

/* An exit that has no enter is ignored, so that hook goes first. */
static bool bind_to_us(const struct link_map *map) {
    section_begin();
    bool is_bound = bind_hook(map, EXIT, (uintptr_t)__cyg_profile_func_exit) &&
                    bind_hook(map, ENTER, (uintptr_t)__cyg_profile_func_enter);
    section_end();
    return is_bound;
}

static void report(const struct link_map *map, Binding binding) {
    const char *reason =
        binding == BOUND_TO_LIBC
            ? " are missing: it is bound to glibc's empty hooks, as under dlmopen(). Load it with "
              "dlopen(), or link it with -lftrace."
            : " are missing, if it was built with -finstrument-functions: it is bound to "
              "a " ENTER " that is not the tracer's. Link it without that one.";
    section_begin();
    lock_acquire();
    bool is_new = records_note_for_good(STRINGS("The calls of ", map->l_name, reason));
    /* There may never be a trace to say it in. */
    if (is_new && binding == BOUND_TO_LIBC && fork_wiped.stage != STAGE_RECORDING)
        COMPLAIN("the calls of ", map->l_name, reason);
    lock_release();
    section_end();
}

/* Its hooks come first in every scope that ours are in, so no call is ours to take. */
static bool executable_has_hooks(void) {
    return own_hook(_r_debug.r_map) != 0;
}

/* Only its file shows hooks that it does not export. */
static bool has_hidden_hooks(const struct dl_find_object *object) {
    static ElfImage image;
    const struct link_map *map = object->dlfo_link_map;
    section_begin();
    lock_acquire();
    BuildId build_id = elf_loaded_build_id(object->dlfo_map_start, map->l_addr);
    bool is_open = elf_image_open(&image, map->l_name, &build_id) == 0;
    bool has_hooks = is_open && elf_image_has_name(&image, ENTER);
    if (is_open)
        system_close(image.fd);
    lock_release();
    section_end();
    return has_hooks;
}

void bindings_check_new(void *address, bool is_late) {
    struct dl_find_object object;
    if (_dl_find_object(address, &object) != 0 || own_code_holds((uintptr_t)address))
        return;
    const struct link_map *map = object.dlfo_link_map;
    bool has_hooks = own_hook(map) != 0;
    others_have_hooks |= has_hooks;
    /* What the program was started with shares our scope. */
    if (!map->l_name[0] || !(is_late || has_hooks) || executable_has_hooks())
        return;
    Binding binding = binding_of(map);
    if (binding == BOUND_TO_NOTHING && !has_hooks && fork_wiped.stage == STAGE_RECORDING &&
        has_hidden_hooks(&object) && !has_enter_symbol(map))
        binding = BOUND_TO_OTHER;
    if (binding == BOUND_LAZILY && !others_have_hooks)
        bind_to_us(map);
    else if (binding == BOUND_TO_OTHER || (binding == BOUND_TO_LIBC && !bind_to_us(map)))
        report(map, binding);
}

static void check(const struct link_map *map, bool is_in_our_namespace) {
    if (!map->l_name[0] ||
        (is_in_our_namespace && !others_have_hooks && dynamic_value(map, DT_INIT)))
        return;
    Binding binding = binding_of(map);
    /* One that is linked with a shim of its own namespace records through that. */
    if (binding == BOUND_TO_LIBC || (binding == BOUND_TO_OTHER && is_in_our_namespace))
        report(map, binding);
}

/* The loader's lock, which dl_iterate_phdr() holds, covers the lists of all namespaces. */
static int check_all(struct dl_phdr_info *info, size_t size, void *unused) {
    (void)info, (void)size, (void)unused;
    EACH_NAMESPACE (space)
        for (const struct link_map *map = space->base.r_map;
             map && space->base.r_state == RT_CONSISTENT; map = map->l_next)
            check(map, space == dynamic_first_namespace());
    return 1;
}

void bindings_check_old(void *handle) {
    if (!dynamic_value(_r_debug.r_map, DT_DEBUG) || section_depth() > 0 || executable_has_hooks())
        return;
    /* Another thread may hold that lock for good, so it is not taken without a reason. */
    bool is_free = !handle && __libc_single_threaded && fork_wiped.stage == STAGE_RECORDING;
    if (is_free || dynamic_next_namespace(dynamic_first_namespace()) ||
        (others_have_hooks && !handle)) {
        section_begin();
        dl_iterate_phdr(check_all, NULL);
        section_end();
    } else if (handle) {
        check(handle, true);
    }
}
