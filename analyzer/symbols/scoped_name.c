#include "symbols/scoped_name.h"

#include <glib.h>

#include "symbols/die.h"

enum { MOST_STEPS = 8 };

/* Only its declaration lies inside its class. */
static Dwarf_Die declaration_of(Dwarf_Die die) {
    Dwarf_Attribute link;
    for (int step = 0; step < MOST_STEPS && (dwarf_attr(&die, DW_AT_abstract_origin, &link) ||
                                             dwarf_attr(&die, DW_AT_specification, &link));
         step++)
        dwarf_formref_die(&link, &die);
    return die;
}

char *scoped_name(Dwarf_Die *function) {
    Dwarf_Die declaration = declaration_of(*function);
    const char *own = dwarf_diename(&declaration);
    if (!own)
        return NULL;
    g_autofree Dwarf_Die *scopes = NULL;
    int count = dwarf_getscopes_die(&declaration, &scopes);
    bool is_lambda = count > 1 && g_str_has_prefix(own, "operator()") &&
                     (!dwarf_diename(&scopes[1]) || *dwarf_diename(&scopes[1]) == '<');
    GString *name = g_string_new(NULL);
    for (int i = count - 1; i > is_lambda; i--) {
        int tag = dwarf_tag(&scopes[i]);
        const char *scope = dwarf_diename(&scopes[i]);
        if (scope &&
            (type_is_class(&scopes[i]) || tag == DW_TAG_namespace || tag == DW_TAG_subprogram))
            g_string_append_printf(name, "%.*s::", (int)strcspn(scope, "<"), scope);
    }
    g_string_append(name, is_lambda ? "{lambda}" : own);
    return g_string_free(name, FALSE);
}
