/* Reads the function symbols of a module from its files. */
#ifndef SYMBOLS_SYMBOL_TABLE_H
#define SYMBOLS_SYMBOL_TABLE_H

#include "symbols/binary.h"
#include "symbols/symbol_map.h"

/* `unstripped` has the full table, and may be `code` itself. Either may be NULL. */
SymbolMap *symbol_table_read(const Binary *code, const Binary *unstripped);

#endif
