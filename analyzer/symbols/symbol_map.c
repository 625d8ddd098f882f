#include "symbols/symbol_map.h"

struct SymbolMap {
    RangeMap *firsts;
    GHashTable *others; /* the set of the Symbols that follow a first one */
    GStringChunk *strings;
};

static guint hash_symbol(const void *data) {
    const Symbol *symbol = data;
    return g_str_hash(symbol->name) ^ g_str_hash(symbol->unit) * 31 ^ (guint)symbol->range.start;
}

static gboolean same_symbol(const void *left, const void *right) {
    const Symbol *a = left, *b = right;
    return a->range.start == b->range.start && g_str_equal(a->name, b->name) &&
           g_str_equal(a->unit, b->unit);
}

SymbolMap *symbol_map_new(void) {
    SymbolMap *map = g_new(SymbolMap, 1);
    *map =
        (SymbolMap){range_map_new(), g_hash_table_new_full(hash_symbol, same_symbol, g_free, NULL),
                    g_string_chunk_new(1024)};
    return map;
}

void symbol_map_free(SymbolMap *map) {
    if (!map)
        return;
    range_map_free(map->firsts);
    g_hash_table_unref(map->others);
    g_string_chunk_free(map->strings);
    g_free(map);
}

static Symbol copy_of(SymbolMap *map, const Symbol *symbol) {
    return (Symbol){.range = symbol->range,
                    .name = symbol->name ? g_string_chunk_insert(map->strings, symbol->name) : NULL,
                    .unit = g_string_chunk_insert_const(map->strings, symbol->unit),
                    .traits = symbol->traits};
}

void symbol_map_add(SymbolMap *map, const Symbol *symbol) {
    Symbol *first = (Symbol *)symbol_map_at(map, symbol->range.start);
    if (!first || !first->name) {
        Symbol copy = copy_of(map, symbol);
        range_map_put(map->firsts, &copy, sizeof copy);
        return;
    }
    if (!symbol->name)
        return;
    first->range.size = MAX(first->range.size, symbol->range.size);
    Symbol *known = same_symbol(first, symbol) ? first : g_hash_table_lookup(map->others, symbol);
    if (known) {
        known->traits |= symbol->traits & SYMBOL_CALLED;
        return;
    }
    Symbol *other = g_new(Symbol, 1);
    *other = copy_of(map, symbol);
    other->next = first->next;
    first->next = other;
    g_hash_table_add(map->others, other);
}

const Symbol *symbol_map_find(SymbolMap *map, uint64_t address) {
    return range_map_find(map->firsts, address);
}

const Symbol *symbol_map_at(SymbolMap *map, uint64_t address) {
    const Symbol *symbol = symbol_map_find(map, address);
    return symbol && symbol->range.start == address ? symbol : NULL;
}

void symbol_map_visit(SymbolMap *map, void (*visit)(const Symbol *symbols, void *data),
                      void *data) {
    for (GTreeNode *node = g_tree_node_first(map->firsts); node; node = g_tree_node_next(node))
        visit(g_tree_node_key(node), data);
}
