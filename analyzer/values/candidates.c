#include "values/candidates.h"

#include "symbols/names.h"

Dwarf_Die die_origin(Dwarf_Die die) {
    Dwarf_Attribute attribute;
    for (int i = 0; i < MOST_TYPE_DEPTH && dwarf_attr(&die, DW_AT_abstract_origin, &attribute); i++)
        if (!dwarf_formref_die(&attribute, &die))
            break;
    return die;
}

/* Returns how many of them the source has. */
static guint list_parameters(Dwarf_Die *function, GArray *list, bool is_pack) {
    Dwarf_Die child;
    guint count = 0;
    EACH_CHILD (&child, function) {
        if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack && !is_pack)
            count += list_parameters(&child, list, true);
        if (dwarf_tag(&child) == DW_TAG_formal_parameter) {
            g_array_append_val(list, ((Candidate){.die = child}));
            count += !die_flag(&child, DW_AT_artificial);
        }
    }
    return count;
}

/* A clone lists its parameters in an order of its own, and perhaps not all. */
GArray *candidates_list(Dwarf_Die *function, bool is_clone) {
    g_autoptr(GArray) own = g_array_new(false, false, sizeof(Candidate));
    g_autoptr(GArray) declared = g_array_new(false, false, sizeof(Candidate));
    Dwarf_Die origin = die_origin(*function);
    if (list_parameters(function, own, false) >= list_parameters(&origin, declared, false) &&
        !is_clone)
        return g_steal_pointer(&own);
    for (guint i = 0; i < declared->len; i++)
        for (guint k = 0; k < own->len; k++)
            if (die_origin(g_array_index(own, Candidate, k).die).addr ==
                g_array_index(declared, Candidate, i).die.addr)
                g_array_index(declared, Candidate, i) = g_array_index(own, Candidate, k);
    return g_steal_pointer(&declared);
}

/* Those of a C++ name, such as f(int, std::pair<int, int>) const. */
static guint count_in_name(const char *name) {
    const char *end = strrchr(name, ')');
    guint commas = 0;
    int depth = 0;
    for (const char *at = end; at && at > name; at--) {
        depth += (*at == ')' || *at == '>') - (*at == '(' || *at == '<');
        commas += *at == ',' && depth == 1;
        if (depth == 0)
            return commas + (at + 1 < end && end[-1] != '.');
    }
    return 0;
}

/* Without optimisation, clang leaves out an unused parameter that is passed by its address. */
bool candidates_are_too_few(const GArray *candidates, const Symbol *symbol) {
    g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
    guint count = 0;
    for (guint i = 0; i < candidates->len; i++)
        count += !die_flag(&g_array_index(candidates, Candidate, i).die, DW_AT_artificial);
    return count < count_in_name(names_from_symbol(symbol->name, "", false, strings).name);
}

/* -g1 and -gline-tables-only describe every function as if it were void f(void). */
bool unit_has_types(Dwarf_Die *function) {
    Dwarf_Die origin = die_origin(*function), unit, child;
    if (!dwarf_diecu(&origin, &unit, NULL, NULL))
        return false;
    EACH_CHILD (&child, &unit)
        if (dwarf_tag(&child) == DW_TAG_base_type || dwarf_tag(&child) == DW_TAG_pointer_type ||
            dwarf_tag(&child) == DW_TAG_imported_unit)
            return true;
    return die_flag(function, DW_AT_prototyped);
}
