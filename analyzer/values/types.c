#include "values/types.h"

#include <stdlib.h>

bool type_of(Dwarf_Die *die, Dwarf_Die *type) {
    Dwarf_Attribute attribute;
    if (!die_type(die, type) || dwarf_peel_type(type, type) != 0)
        return false;
    if (dwarf_attr(type, DW_AT_signature, &attribute)) /* it is in a type unit */
        dwarf_formref_die(&attribute, type);
    return true;
}

uint64_t type_size(Dwarf_Die *type) {
    Dwarf_Word size;
    Dwarf_Die target;
    if (dwarf_tag(type) == DW_TAG_ptr_to_member_type)
        return type_of(type, &target) && dwarf_tag(&target) == DW_TAG_subroutine_type ? 16 : 8;
    if (dwarf_tag(type) == DW_TAG_unspecified_type) /* nullptr_t */
        return 8;
    return dwarf_aggregate_size(type, &size) == 0 ? size : 0;
}

bool type_is_reference(Dwarf_Die *type) {
    int tag = dwarf_tag(type);
    return tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type;
}

bool type_is_char(Dwarf_Die *type) {
    return dwarf_tag(type) == DW_TAG_base_type && g_str_equal(die_name(type), "char");
}

StringKind type_string_kind(Dwarf_Die *type) {
    if (!g_str_has_prefix(die_name(type),
                          "basic_string<char, std::char_traits<char>, std::allocator<char>"))
        return STRING_NONE;
    Member member;
    if (!dwarf_hasattr(type, DW_AT_declaration))
        return member_find(type, "_M_string_length", &member) ? STRING_COUNTED
               : member_find(type, "_M_dataplus", &member)    ? STRING_SHARED
                                                              : STRING_NONE;
    Dwarf_Die *scopes = NULL;
    const char *scope = dwarf_getscopes_die(type, &scopes) > 1 ? die_name(&scopes[1]) : "";
    free(scopes);
    return g_str_equal(scope, "__cxx11") ? STRING_COUNTED
           : g_str_equal(scope, "std")   ? STRING_SHARED
                                         : STRING_NONE;
}

bool member_read(Dwarf_Die *child, Member *member) {
    *member = (Member){.name = die_name(child), .bits = die_number(child, DW_AT_bit_size, 0)};
    uint64_t offset = dwarf_hasattr(child, DW_AT_data_member_location)
                          ? die_number(child, DW_AT_data_member_location, UINT64_MAX)
                          : 0;
    if (offset > INT32_MAX || !type_of(child, &member->type))
        return false;
    member->bit_offset = 8 * offset + die_number(child, DW_AT_data_bit_offset, 0);
    if (dwarf_hasattr(child, DW_AT_bit_offset)) /* from the highest bit of its storage */
        member->bit_offset += 8 * die_number(child, DW_AT_byte_size, type_size(&member->type)) -
                              die_number(child, DW_AT_bit_offset, 0) - member->bits;
    return member->bit_offset / 8 <= INT32_MAX;
}

static bool find_within(Dwarf_Die *type, const char *name, Member *member, int *steps) {
    Dwarf_Die child;
    Member inner;
    if (!type_is_class(type) || ++*steps > MOST_TYPE_DEPTH * MOST_TYPE_DEPTH)
        return false;
    EACH_CHILD (&child, type)
        if (member_is_data(&child) && g_str_equal(die_name(&child), name))
            return member_read(&child, member);
    EACH_CHILD (&child, type)
        if (member_is_data(&child) && member_read(&child, &inner) && !*inner.name &&
            find_within(&inner.type, name, member, steps)) {
            member->bit_offset += inner.bit_offset;
            return true;
        }
    return false;
}

bool member_find(Dwarf_Die *type, const char *name, Member *member) {
    int steps = 0;
    return find_within(type, name, member, &steps);
}
