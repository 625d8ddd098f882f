#include "entry/lock_bindings.h"

#include <dlfcn.h>
#include <string.h>

#include "base/arena.h"
#include "base/fork_wiped.h"
#include "base/late.h"
#include "base/lock.h"
#include "base/own_code.h"
#include "base/section.h"
#include "base/settings.h"
#include "base/table.h"
#include "entry/lock_functions.h"
#include "names/modules.h"
#include "names/slots.h"
#include "record/patching.h"
#include "store/records.h"

typedef struct Change {
    uintptr_t *slot, earlier, wrapper;
    struct Change *next;
} Change;

static bool is_on;
static Change *changes; /* only under --attach */
static Table bound;     /* the modules that have been, by key_of() */

/* ---- Binding ---- */

/* The first definition is the one that the loader finds: libc's, unless a sanitizer has one. */
static void find_originals(void) {
    bool are_plain = true;
    for (size_t i = 0; i < LOCK_FUNCTION_COUNT; i++) {
        const struct link_map *map = _r_debug.r_map;
        uintptr_t original = 0;
        while (map && !(original = exports_address(map, lock_functions[i].name, DEFAULT_VERSION)))
            map = map->l_next;
        PatchSite site;
        are_plain &=
            map && exports_is_libc(map) && !(patcher && patcher->find_site(original, &site));
        lock_originals[i] = (void *)original;
    }
    lock_functions_may_try = are_plain;
}

/* An import that is not bound yet may be of the condition variables of glibc 2.2, which are laid
 * out differently. One without a version gets those too. */
static bool will_bind_to(SymbolName name, uintptr_t original) {
    struct dl_find_object object;
    if (_dl_find_object((void *)original, &object) != 0)
        return false;
    return !exports_is_libc(object.dlfo_link_map) ||
           exports_address(object.dlfo_link_map, name.name, name.version) == original;
}

static bool is_unbound(const struct link_map *map, const Slot *slot) {
    struct dl_find_object object;
    return slot->kind == SLOT_FOR_CALLS && _dl_find_object((void *)*slot->word, &object) == 0 &&
           object.dlfo_link_map == map;
}

static void note_missing(const struct link_map *map, const char *reason) {
    const char *name = map->l_name[0] ? map->l_name : "the program";
    bool is_new = records_note_for_good(STRINGS("The locks of ", name, " are missing: ", reason));
    if (is_new && fork_wiped.stage == STAGE_NEW) /* there may never be a trace to say it in */
        COMPLAIN("the locks of ", name, " are missing: ", reason);
}

static void change(const struct link_map *map, uintptr_t *slot, uintptr_t wrapper) {
    Change *noted = late_lease ? arena_allocate(sizeof *noted) : NULL;
    if (noted) {
        *noted = (Change){slot, *slot, wrapper, changes};
        changes = noted;
    }
    if ((late_lease && !noted) || !slots_write(slot, wrapper))
        note_missing(map, "its imports cannot be changed.");
}

/* The index of the lock function that the slot imports, or -1. */
static int function_of(const Slot *slot) {
    const char *name = slot->name;
    if (slot->symbol->st_shndx != SHN_UNDEF || (uintptr_t)slot->word % sizeof *slot->word ||
        (name[0] != 'p' && name[0] != 'm' && name[0] != 'c'))
        return -1;
    int index = LOCK_FUNCTION_COUNT - 1;
    while (index >= 0 && strcmp(name, lock_functions[index].name) != 0)
        index--;
    return index;
}

static bool is_ours(const struct link_map *map) {
    return (uintptr_t)map->l_ld == (uintptr_t)own_code_end;
}

static TableKey key_of(const struct link_map *map) {
    return table_key((uintptr_t)map, (uintptr_t)map->l_ld);
}

static void bind_module(const struct link_map *map) {
    if (bound.rows || table_begin(&bound)) {
        table_make_room(&bound);
        table_add(&bound, key_of(map), true);
    }
    if (is_ours(map))
        return;
    Exports exports = exports_of(map);
    EACH_SLOT (slot, &exports) {
        int index = function_of(&slot);
        uintptr_t original = index >= 0 ? (uintptr_t)lock_originals[index] : 0;
        if (original && (*slot.word == original ||
                         (is_unbound(map, &slot) &&
                          will_bind_to(exports_name(&exports, slot.index), original))))
            change(map, slot.word, (uintptr_t)lock_functions[index].wrapper);
    }
}

void lock_bindings_make(void) {
    if (!settings.locks)
        return;
    section_begin();
    lock_acquire();
    find_originals();
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
        bind_module(map);
    is_on = true;
    lock_release();
    section_end();
}

void lock_bindings_make_new(void *address) {
    struct dl_find_object object;
    if (!is_on || _dl_find_object(address, &object) != 0)
        return;
    section_begin();
    lock_acquire();
    bind_module(object.dlfo_link_map);
    lock_release();
    section_end();
}

void lock_bindings_undo(void) {
    for (; changes; changes = changes->next)
        if (system_is_readable((uintptr_t)changes->slot) && *changes->slot == changes->wrapper)
            slots_write(changes->slot, changes->earlier);
    is_on = false;
}

/* ---- Modules that came unannounced ---- */

/* Whether it imports lock functions, and none of them leads to us. */
static bool is_missed(const struct link_map *map) {
    Exports exports = exports_of(map);
    bool has_any = false;
    EACH_SLOT (slot, &exports) {
        bool is_of_lock = function_of(&slot) >= 0;
        if (is_of_lock && own_code_holds(*slot.word))
            return false;
        has_any |= is_of_lock;
    }
    return has_any && !is_ours(map);
}

void lock_bindings_check_loading(const struct link_map *map) {
    if (is_on && late_lease && is_missed(map))
        note_missing(map, "it was loaded after --attach began. Attach again.");
}

static void check(const struct link_map *map) {
    lock_acquire();
    if (is_missed(map))
        note_missing(map, "the tracer was not told of its loading, as with -nostartfiles or "
                          "dlmopen(). Name it in LD_PRELOAD too, and open it with dlopen().");
    lock_release();
}

static int check_all(struct dl_phdr_info *info, size_t size, void *unused) {
    (void)info, (void)size, (void)unused;
    EACH_NAMESPACE (space)
        for (const struct link_map *map = space->base.r_map;
             map && space->base.r_state == RT_CONSISTENT; map = map->l_next)
            check(map);
    return 1;
}

/* Without the loader's lock, so it looks into no module. Ours keeps dlclose() from starting. */
static bool has_unbound_module(void) {
    lock_acquire();
    const struct link_map *map = bound.rows && !modules_unloading ? _r_debug.r_map : NULL;
    while (map && system_is_readable((uintptr_t)map) && table_find(&bound, key_of(map)))
        map = map->l_next;
    lock_release();
    return map || dynamic_next_namespace(dynamic_first_namespace());
}

void lock_bindings_check_old(void *handle) {
    if (!is_on || late_lease || section_depth() > 0)
        return;
    section_begin();
    if (handle)
        check(handle);
    else if (has_unbound_module()) /* another thread may hold the loader's lock for good */
        dl_iterate_phdr(check_all, NULL);
    section_end();
}
