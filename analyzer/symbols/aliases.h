/* Names a function that has several symbols: aliases, variants of a constructor, or functions that
 * the compiler or the linker has folded into one because their code is the same. */
#ifndef SYMBOLS_ALIASES_H
#define SYMBOLS_ALIASES_H

#include "symbols/function.h"
#include "symbols/symbol_map.h"

typedef struct {
    bool is_ada;
    GStringChunk *strings;
    /* The name under which the debug information defines the function at `offset`, or NULL. It is
     * slow, and only asked when the symbols leave a choice. */
    const char *(*defined_name)(void *data, uint64_t offset);
    void *data;
} Naming;

/* Sets the symbol, the unit, the names and the aliases, from `symbols` and those that follow it.
 * The order of the symbols does not matter. The caller frees `function->aliases`. */
void aliases_name_function(Function *function, const Symbol *symbols, const Naming *naming);

/* Adds to `map` the symbols that Function.alias_list holds. */
void aliases_restore(SymbolMap *map, uint64_t offset, const char *alias_list);

#endif
