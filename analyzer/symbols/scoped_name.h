/* The name of a function in the debug information, with the scopes around it. */
#ifndef SYMBOLS_SCOPED_NAME_H
#define SYMBOLS_SCOPED_NAME_H

#include <elfutils/libdw.h>

/* "cache::Shard::find" or "main::{lambda}"; NULL if it has no name. The caller frees it. */
char *scoped_name(Dwarf_Die *function);

#endif
