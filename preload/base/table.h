/* A hash table whose values are not 0. Any thread or signal handler may read it and add to it at
 * any time, without a lock. Entries never change, and one that is added while the table is being
 * replaced may be forgotten. */
#ifndef PRELOAD_TABLE_H
#define PRELOAD_TABLE_H

#include "base/system.h"

/* All three words are compared. The hash may also cover things that the other two do not. */
typedef struct {
    _Alignas(8) uint64_t hash;
    uint64_t first, second;
} TableKey;

typedef struct {
    TableKey key;
    uint64_t value;
} TableEntry;

/* A retired set of rows stays readable, for whoever is still looking, but reads as zeros. */
typedef struct TableRows {
    uint32_t offset_mask; /* gives the byte offset of a hash's first entry */
    _Alignas(64) uint32_t used;
    _Alignas(64) TableEntry entries[];
} TableRows;

enum { TABLE_SIZES = 17 };

typedef struct {
    TableRows *volatile rows;
    TableRows *mapped[TABLE_SIZES][2]; /* all it has had; a forked child uses them again */
    bool is_stale;     /* what it holds has lost its use, so it may be emptied to make room */
    bool is_exhausted; /* there was no memory for more room */
} Table;

#define TABLE_MULTIPLIER UINT64_C(0x9E3779B97F4A7C15)

static inline uint64_t table_hash(uint64_t first, uint64_t second) {
    uint64_t mixed = (first + 1) * TABLE_MULTIPLIER;
    return ((mixed ^ mixed >> 32) + second) * UINT64_C(0xD6E8FEB86659FD93);
}

static inline TableKey table_key(uint64_t first, uint64_t second) {
    return (TableKey){table_hash(first, second), first, second};
}

ALWAYS_INLINE TableEntry *table_first_entry(TableRows *rows, uint64_t hash) {
    return (TableEntry *)((char *)rows->entries + ((uint32_t)(hash >> 32) & rows->offset_mask));
}

/* 0 if there is none. Of two keys with one hash, only the first that was added is ever found. */
ALWAYS_INLINE uint64_t table_find(const Table *table, TableKey key) {
    const TableEntry *entry = table_first_entry(table->rows, key.hash);
    while (UNLIKELY(entry->key.hash != key.hash))
        if (__atomic_load_n(&entry++->key.hash, __ATOMIC_RELAXED) == 0)
            return 0;
    __atomic_thread_fence(__ATOMIC_ACQUIRE); /* pairs with table_add() */
    if (UNLIKELY(entry->key.first != key.first) || UNLIKELY(entry->key.second != key.second))
        return 0;
    return entry->value;
}

/* Whether table_make_room() is needed before the table takes more. */
bool table_wants_room(const Table *table);

/* Does nothing if there is no room. */
void table_add(Table *table, TableKey key, uint64_t value);

/* Makes it an empty one, or returns false. Before the first time it is all zeros. */
bool table_begin(Table *table);

/* Only inside a section, with the lock held. */
void table_make_room(Table *table);

#endif
