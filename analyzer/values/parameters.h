/* Where a compiled function has its parameters at its entry, and its result at its return. What an
 * optimiser may have moved or dropped is unknown, unless the debug information says where it is. */
#ifndef VALUES_PARAMETERS_H
#define VALUES_PARAMETERS_H

#include "symbols/symbol_map.h"
#include "values/object.h"

typedef struct {
    const char *name; /* or "" */
    bool is_artificial;
    Object object;
} Parameter;

typedef struct {
    GArray *list; /* Parameter, in the order of the source */
    bool has_result;
    Object result;
    bool is_also_inlined;
} Parameters;

/* For the function that `symbol` starts. `code` is its file, or NULL. False if the debug
 * information has no types. */
bool parameters_find(Parameters *parameters, Dwarf_Die *function, const Symbol *symbol, Elf *code);

void parameters_clear(Parameters *parameters);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parameters, parameters_clear)

#endif
