/* Reading an entry of DWARF: what lines, variables and arguments all need of libdw. */
#ifndef SYMBOLS_DIE_H
#define SYMBOLS_DIE_H

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

#define EACH_CHILD(child, parent)                                                                  \
    for (bool more = dwarf_child(parent, child) == 0; more;                                        \
         more = dwarf_siblingof(child, child) == 0)

/* These also look in the entries that `die` completes. */
uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t otherwise);
bool die_flag(Dwarf_Die *die, unsigned attribute);
const char *die_string(Dwarf_Die *die, unsigned attribute); /* or NULL */
const char *die_name(Dwarf_Die *die);                       /* or "" */

/* With its typedefs and qualifiers. False for void. */
bool die_type(Dwarf_Die *die, Dwarf_Die *type);

bool type_is_class(Dwarf_Die *type); /* or a structure or a union */

/* Whether a class's child takes room in it: a base, or a member that is not static. */
bool member_is_data(Dwarf_Die *child);

#endif
