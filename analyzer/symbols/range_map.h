/* Finds the range of addresses that holds an address. */
#ifndef SYMBOLS_RANGE_MAP_H
#define SYMBOLS_RANGE_MAP_H

#include <glib.h>
#include <stdint.h>

/* The first member of every entry. */
typedef struct {
    uint64_t start;
    uint64_t size;
} Range;

typedef GTree RangeMap;

RangeMap *range_map_new(void);
void range_map_free(RangeMap *map);

/* Copies `entry`, which begins with a Range. It replaces an entry with the same start. */
void range_map_put(RangeMap *map, const void *entry, size_t entry_size);

/* The last entry that starts at or before `address`, if it holds the address; otherwise NULL. An
 * entry of size 0 holds its start. */
void *range_map_find(RangeMap *map, uint64_t address);

#endif
