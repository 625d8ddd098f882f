/* Types and their members, as DWARF has them. */
#ifndef VALUES_TYPES_H
#define VALUES_TYPES_H

#include <glib.h>

#include "symbols/die.h"

enum { MOST_TYPE_DEPTH = 64 }; /* so that damaged information cannot lead in a circle */

/* The type of `die`, without typedefs and qualifiers. False for void. */
bool type_of(Dwarf_Die *die, Dwarf_Die *type);

/* 0 if unknown. */
uint64_t type_size(Dwarf_Die *type);

bool type_is_reference(Dwarf_Die *type);
bool type_is_char(Dwarf_Die *type);

/* libstdc++'s, whose layout is known even where the type is only declared. */
typedef enum { STRING_NONE, STRING_COUNTED, STRING_SHARED } StringKind;
StringKind type_string_kind(Dwarf_Die *type);

typedef struct {
    Dwarf_Die type;
    const char *name;
    uint64_t bit_offset;
    unsigned bits; /* of a bit-field; otherwise 0 */
} Member;

/* False if it has no fixed place, as a virtual base has not. */
bool member_read(Dwarf_Die *child, Member *member);

/* Looks in bases and in nameless members too. */
bool member_find(Dwarf_Die *type, const char *name, Member *member);

#endif
