#include "base/table.h"

#include <sys/mman.h>

#include "base/memory.h"

enum {
    FIRST_CAPACITY = 1024,
    LARGE_CAPACITY = 1 << 16, /* up to here it grows fourfold, and then twofold */
    MOST_CAPACITY = FIRST_CAPACITY << (TABLE_SIZES - 1),
    LONGEST_PROBE = 64, /* so many entries follow the last one that a hash can start at */
    CLAIMED = 1,        /* a hash: the rest of the entry is not written yet */
    HUGE_PAGE = 2 << 20,
};

static size_t capacity_of(const TableRows *rows) {
    return rows->offset_mask / sizeof(TableEntry) + 1;
}

static size_t bytes_for(size_t capacity) {
    return sizeof(TableRows) + (capacity + LONGEST_PROBE + 1) * sizeof(TableEntry);
}

/* A sparse table keeps nearly every hook to one probe. */
static bool is_full(const TableRows *rows) {
    return rows->used >= capacity_of(rows) / 3;
}

bool table_wants_room(const Table *table) {
    return is_full(table->rows) && (table->is_stale || !table->is_exhausted);
}

static void add(TableRows *rows, TableKey key, uint64_t value) {
    TableEntry *entry = table_first_entry(rows, key.hash);
    for (int probe = 0; probe < LONGEST_PROBE && entry->key.hash != key.hash; probe++, entry++) {
        uint64_t none = 0;
        if (entry->key.hash == 0 &&
            __atomic_compare_exchange_n(&entry->key.hash, &none, CLAIMED, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED)) {
            entry->key.first = key.first;
            entry->key.second = key.second;
            entry->value = value;
            /* Pairs with table_find(). */
            __atomic_store_n(&entry->key.hash, key.hash, __ATOMIC_RELEASE);
            __atomic_add_fetch(&rows->used, 1, __ATOMIC_RELAXED);
            return;
        }
    }
}

void table_add(Table *table, TableKey key, uint64_t value) {
    TableRows *rows = table->rows;
    if (!is_full(rows))
        add(rows, key, value);
}

/* Rows of this capacity other than those in use. */
static TableRows *empty_rows(Table *table, size_t capacity) {
    if (capacity > MOST_CAPACITY)
        return NULL;
    TableRows **pair = table->mapped[__builtin_ctzl(capacity / FIRST_CAPACITY)];
    TableRows **rows = &pair[pair[0] && pair[0] == table->rows];
    size_t bytes = bytes_for(capacity);
    if (*rows) /* a thread that was slow to notice may have added to them */
        SYSTEM_CALL(madvise, *rows, bytes, MADV_DONTNEED);
    else if (!(*rows = memory_map_zeros(bytes)))
        return NULL;
    if (bytes > HUGE_PAGE)
        SYSTEM_CALL(madvise, *rows, bytes, MADV_HUGEPAGE);
    SYSTEM_CALL(madvise, *rows, bytes, MADV_POPULATE_WRITE); /* cheaper than faults */
    (*rows)->offset_mask = (uint32_t)((capacity - 1) * sizeof(TableEntry));
    return *rows;
}

bool table_begin(Table *table) {
    TableRows *rows = empty_rows(table, FIRST_CAPACITY);
    if (!rows)
        return false;
    table->rows = rows;
    table->is_stale = table->is_exhausted = false;
    return true;
}

static void copy_entries(TableRows *to, const TableRows *from) {
    for (size_t i = 0; i < capacity_of(from) + LONGEST_PROBE; i++)
        if (__atomic_load_n(&from->entries[i].key.hash, __ATOMIC_ACQUIRE) > CLAIMED)
            add(to, from->entries[i].key, from->entries[i].value);
}

void table_make_room(Table *table) {
    if (!table_wants_room(table))
        return;
    TableRows *old = table->rows;
    size_t capacity = capacity_of(old);
    bool forget = table->is_stale;
    TableRows *rows = empty_rows(table, capacity * (forget                      ? 1
                                                    : capacity < LARGE_CAPACITY ? 4
                                                                                : 2));
    table->is_stale = false;
    table->is_exhausted = !rows;
    if (!rows)
        return;
    if (!forget)
        copy_entries(rows, old);
    __atomic_store_n(&table->rows, rows, __ATOMIC_RELEASE);
    SYSTEM_CALL(madvise, old, bytes_for(capacity), MADV_DONTNEED);
}
