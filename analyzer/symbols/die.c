#include "symbols/die.h"

uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t otherwise) {
    Dwarf_Attribute found;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &number) ? otherwise
                                                                                  : number;
}

bool die_flag(Dwarf_Die *die, unsigned attribute) {
    Dwarf_Attribute found;
    bool is_set = false;
    return dwarf_formflag(dwarf_attr_integrate(die, attribute, &found), &is_set) == 0 && is_set;
}

const char *die_string(Dwarf_Die *die, unsigned attribute) {
    Dwarf_Attribute found;
    return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

const char *die_name(Dwarf_Die *die) {
    const char *name = dwarf_diename(die);
    return name ? name : "";
}

bool die_type(Dwarf_Die *die, Dwarf_Die *type) {
    Dwarf_Attribute found;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &found), type) != NULL;
}

bool type_is_class(Dwarf_Die *type) {
    int tag = dwarf_tag(type);
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

bool member_is_data(Dwarf_Die *child) {
    int tag = dwarf_tag(child);
    return tag == DW_TAG_inheritance ||
           (tag == DW_TAG_member && !dwarf_hasattr(child, DW_AT_declaration));
}
