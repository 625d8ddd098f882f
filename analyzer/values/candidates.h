/* The parameters that the debug information lists for a function, before their places are judged.
 */
#ifndef VALUES_CANDIDATES_H
#define VALUES_CANDIDATES_H

#include "symbols/symbol_map.h"
#include "values/location.h"
#include "values/object.h"

typedef struct {
    Dwarf_Die die;
    EntryLocation location;
    Object usual; /* by the calling convention */
    bool is_indirect;
} Candidate;

/* The entry that stands for the source, of which `die` may be a compiled copy. */
Dwarf_Die die_origin(Dwarf_Die die);

/* Candidates with only their `die`, in the order of the source. */
GArray *candidates_list(Dwarf_Die *function, bool is_clone);

/* Whether the symbol tells of more. */
bool candidates_are_too_few(const GArray *candidates, const Symbol *symbol);

bool unit_has_types(Dwarf_Die *function);

#endif
