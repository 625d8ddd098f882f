/* From ELF symbols to the names that people know. */
#ifndef SYMBOLS_NAMES_H
#define SYMBOLS_NAMES_H

#include <glib.h>

#include "symbols/function.h"

/* Derives `name` and `qualified_name` from `symbol` and `unit`, and sets `short_name` to `name`.
 * Ada's unit__name is also a fine C name, so it is decoded only `in_ada_program`. */
void names_from_symbol(Function *function, bool in_ada_program, GStringChunk *strings);

/* Whether only an Ada program would have this symbol. */
bool symbol_is_ada(const char *symbol);

/* The length of the symbol without its version and without the suffixes of a compiler's clones
 * (.cold, .isra.0): the part that a function shares with its clones. */
size_t symbol_stem_length(const char *symbol);

#endif
