/* The function symbols of a module by address, with all the names that one address has. */
#ifndef SYMBOLS_SYMBOL_MAP_H
#define SYMBOLS_SYMBOL_MAP_H

#include "ftrace_format.h"
#include "symbols/range_map.h"

/* Beside the FtSymbolTraits. */
enum {
    SYMBOL_CHOSEN = 1 << 16,  /* a saved profile has already chosen this name over the others */
    SYMBOL_DROPPED = 1 << 17, /* only the debug information has it */
    SYMBOL_CALLED = 1 << 18,  /* the program has called the function by this name */
};

/* A stretch of code. One that only the unwind table knows has no name. */
typedef struct Symbol {
    Range range;
    const char *name; /* or NULL */
    const char *unit; /* the source file of a static function, or "" */
    uint32_t traits;
    const struct Symbol *next; /* with the same start */
} Symbol;

typedef struct SymbolMap SymbolMap;

SymbolMap *symbol_map_new(void);
void symbol_map_free(SymbolMap *map);

/* Copies `symbol` and its strings, unless the map has it already. */
void symbol_map_add(SymbolMap *map, const Symbol *symbol);

/* The first Symbol of the code that holds `address`, or NULL. Its size is the largest of them. */
const Symbol *symbol_map_find(SymbolMap *map, uint64_t address);

/* The same for code that starts there. */
const Symbol *symbol_map_at(SymbolMap *map, uint64_t address);

/* Visits the first Symbol of each stretch, by falling address. */
void symbol_map_visit(SymbolMap *map, void (*visit)(const Symbol *symbols, void *data), void *data);

#endif
