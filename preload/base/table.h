/* A hash table from 64-bit tags to values that are not 0. Any thread or signal handler may read it
 * and add to it at any time, without a lock. Entries never change, and one that is added while the
 * table is being replaced may be forgotten. */
#ifndef PRELOAD_TABLE_H
#define PRELOAD_TABLE_H

#include "base/system.h"

typedef struct {
    _Alignas(8) uint64_t tag; /* a hash so wide that it serves as the key */
    uint64_t value;
} TableEntry;

/* A retired set of rows stays readable, for whoever is still looking, but reads as zeros. */
typedef struct TableRows {
    uint32_t offset_mask; /* gives the byte offset of a tag's first entry */
    _Alignas(64) uint32_t used;
    _Alignas(64) TableEntry entries[];
} TableRows;

typedef TableRows *volatile Table;

#define TABLE_MULTIPLIER UINT64_C(0x9E3779B97F4A7C15)

static inline uint64_t table_tag(uint64_t first, uint64_t second) {
    uint64_t mixed = first * TABLE_MULTIPLIER;
    return ((mixed ^ mixed >> 32) + second) * UINT64_C(0xD6E8FEB86659FD93);
}

ALWAYS_INLINE TableEntry *table_first_entry(TableRows *rows, uint64_t tag) {
    return (TableEntry *)((char *)rows->entries + ((uint32_t)(tag >> 32) & rows->offset_mask));
}

/* 0 if there is none. */
ALWAYS_INLINE uint64_t table_find(TableRows *rows, uint64_t tag) {
    const TableEntry *entry = table_first_entry(rows, tag);
    while (UNLIKELY(entry->tag != tag))
        if (__atomic_load_n(&entry++->tag, __ATOMIC_RELAXED) == 0)
            return 0;
    __atomic_thread_fence(__ATOMIC_ACQUIRE); /* pairs with table_add() */
    return entry->value;
}

/* Whether the table wants table_renew() before it takes more. */
bool table_is_full(const TableRows *rows);

void table_add(TableRows *rows, uint64_t tag, uint64_t value);

/* Makes a NULL table, or gives a full one room: by growing, or with `forget` by emptying it.
 * Returns whether there is room now. Only inside a section, with the lock held. */
bool table_renew(Table *table, bool forget);

#endif
