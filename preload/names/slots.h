/* The words in which a loaded module keeps the addresses of symbols. Anywhere, while the module
 * cannot be unloaded. */
#ifndef PRELOAD_SLOTS_H
#define PRELOAD_SLOTS_H

#include "names/exports.h"

typedef enum {
    SLOT_FOR_CALLS,   /* only, and so perhaps not bound yet */
    SLOT_FOR_ADDRESS, /* in the GOT too, and perhaps also called through */
    SLOT_IN_DATA,     /* a variable's first value. It may not be aligned */
} SlotKind;

typedef struct {
    uintptr_t *word;
    SlotKind kind;
    uint32_t index; /* of the symbol, which the module may define itself */
    const ElfW(Sym) * symbol;
    const char *name;

    /* Private: the relocations for calls, and then the others. */
    const Exports *exports;
    struct {
        uintptr_t next, end;
    } lists[2];
} Slot;

Slot slots_begin(const Exports *exports);
bool slots_next(Slot *slot);

#define EACH_SLOT(slot, exports) for (Slot slot = slots_begin(exports); slots_next(&(slot));)

/* Also if the loader has made the word read-only. False if that cannot be undone. */
bool slots_write(uintptr_t *word, uintptr_t value);

#endif
