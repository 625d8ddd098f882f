/* From ELF symbols to the names that people know. */
#ifndef SYMBOLS_NAMES_H
#define SYMBOLS_NAMES_H

#include <glib.h>
#include <stdbool.h>

/* As in a Function. */
typedef struct {
    const char *name;
    const char *qualified_name;
} Names;

/* Ada's unit__name is also a fine C name, so it is decoded only `in_ada_program`. */
Names names_from_symbol(const char *symbol, const char *unit, bool in_ada_program,
                        GStringChunk *strings);

/* Whether only an Ada program would have this symbol. */
bool symbol_is_ada(const char *symbol);

/* Whether it names an entry of the PLT. */
bool symbol_is_slot(const char *symbol);

/* The length of the symbol without its version and without the suffixes of a compiler's clones
 * (.cold, .isra.0): the part that a function shares with its clones. */
size_t symbol_stem_length(const char *symbol);

/* The same, also without what keeps static functions apart (.lto_priv.0): the name's part. */
size_t symbol_plain_length(const char *symbol);

/* Whether `defined`, a symbol or a bare name from the debug information, is that of `symbol`. */
bool symbol_is_defined_as(const char *symbol, const char *defined);

/* A C++ constructor or destructor is compiled up to three times. */
typedef enum { VARIANT_PLAIN, VARIANT_BASE, VARIANT_DELETING } Variant;
Variant symbol_variant(const char *symbol);

/* False for "" and for the names that link-time optimisers and rustc make up. */
bool unit_is_source_file(const char *unit);

#endif
