#include "symbols/range_map.h"

/* Falling order makes GTree's lower bound the last range that starts at or before an address. */
static int by_falling_start(const void *left, const void *right, G_GNUC_UNUSED void *data) {
    const Range *a = left, *b = right;
    return (a->start < b->start) - (a->start > b->start);
}

RangeMap *range_map_new(void) {
    return g_tree_new_full(by_falling_start, NULL, g_free, NULL);
}

void range_map_free(RangeMap *map) {
    if (map)
        g_tree_unref(map);
}

void range_map_put(RangeMap *map, const void *entry, size_t entry_size) {
    g_tree_replace(map, g_memdup2(entry, entry_size), NULL);
}

void *range_map_find(RangeMap *map, uint64_t address) {
    GTreeNode *node = g_tree_lower_bound(map, &(Range){.start = address});
    if (!node)
        return NULL;
    Range *range = g_tree_node_key(node);
    return address - range->start < MAX(range->size, 1) ? range : NULL;
}
