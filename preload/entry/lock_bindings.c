#include "entry/lock_bindings.h"

#include <dlfcn.h>
#include <string.h>

#include "base/arena.h"
#include "base/late.h"
#include "base/lock.h"
#include "base/own_code.h"
#include "base/section.h"
#include "base/settings.h"
#include "entry/lock_functions.h"
#include "names/slots.h"
#include "record/patching.h"
#include "store/records.h"

typedef struct Change {
    uintptr_t *slot, earlier, wrapper;
    struct Change *next;
} Change;

static bool is_on;
static Change *changes; /* only under --attach */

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

static void change(const struct link_map *map, uintptr_t *slot, uintptr_t wrapper) {
    Change *noted = late_lease ? arena_allocate(sizeof *noted) : NULL;
    if (noted) {
        *noted = (Change){slot, *slot, wrapper, changes};
        changes = noted;
    }
    if ((late_lease && !noted) || !slots_write(slot, wrapper))
        records_note_for_good(STRINGS("The locks of ", map->l_name[0] ? map->l_name : "the program",
                                      " are missing: its imports cannot be changed."));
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

static void bind_module(const struct link_map *map) {
    if ((uintptr_t)map->l_ld == (uintptr_t)own_code_end)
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
