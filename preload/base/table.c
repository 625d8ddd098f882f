#include "base/table.h"

#include <sys/mman.h>

enum {
    FIRST_CAPACITY = 1024,
    GROWTH = 4,
    MOST_CAPACITY = 1 << 26,
    LONGEST_PROBE = 64, /* so many entries follow the last one that a tag can start at */
    CLAIMED = 1,        /* a tag: the value is not written yet */
    HUGE_PAGE = 2 << 20,
};

static size_t capacity_of(const TableRows *rows) {
    return rows->offset_mask / sizeof(TableEntry) + 1;
}

static size_t bytes_for(size_t capacity) {
    return sizeof(TableRows) + (capacity + LONGEST_PROBE) * sizeof(TableEntry);
}

/* A sparse table keeps nearly every hook to one probe. */
bool table_is_full(const TableRows *rows) {
    return rows->used >= capacity_of(rows) / 3;
}

void table_add(TableRows *rows, uint64_t tag, uint64_t value) {
    TableEntry *entry = table_first_entry(rows, tag);
    for (int probe = 0; probe < LONGEST_PROBE && entry->tag != tag; probe++, entry++) {
        uint64_t none = 0;
        if (entry->tag == 0 && __atomic_compare_exchange_n(&entry->tag, &none, CLAIMED, false,
                                                           __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
            entry->value = value;
            __atomic_store_n(&entry->tag, tag, __ATOMIC_RELEASE); /* pairs with table_find() */
            __atomic_add_fetch(&rows->used, 1, __ATOMIC_RELAXED);
            return;
        }
    }
}

bool table_renew(Table *table, bool forget) {
    TableRows *old = *table;
    if (old && !table_is_full(old))
        return true;
    size_t capacity = old ? capacity_of(old) * (forget ? 1 : GROWTH) : FIRST_CAPACITY;
    TableRows *rows = capacity <= MOST_CAPACITY ? system_allocate(bytes_for(capacity)) : NULL;
    if (!rows)
        return false;
    if (bytes_for(capacity) > HUGE_PAGE)
        SYSTEM_CALL(madvise, rows, bytes_for(capacity), MADV_HUGEPAGE);
    SYSTEM_CALL(madvise, rows, bytes_for(capacity), MADV_POPULATE_WRITE); /* cheaper than faults */
    rows->offset_mask = (uint32_t)((capacity - 1) * sizeof(TableEntry));
    for (size_t i = 0; old && !forget && i < capacity_of(old) + LONGEST_PROBE; i++) {
        uint64_t tag = __atomic_load_n(&old->entries[i].tag, __ATOMIC_ACQUIRE);
        if (tag > CLAIMED)
            table_add(rows, tag, old->entries[i].value);
    }
    __atomic_store_n(table, rows, __ATOMIC_RELEASE);
    if (old)
        SYSTEM_CALL(madvise, old, bytes_for(capacity_of(old)), MADV_DONTNEED);
    return true;
}
