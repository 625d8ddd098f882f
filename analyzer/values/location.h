/* What the debug information says of a parameter at a function's very first instruction. */
#ifndef VALUES_LOCATION_H
#define VALUES_LOCATION_H

#include "values/types.h"

typedef enum {
    LOCATION_NONE,            /* nothing of use */
    LOCATION_FRAME,           /* somewhere in the frame, once that has been set up */
    LOCATION_REGISTERS,       /* in those */
    LOCATION_BEHIND_REGISTER, /* at the address that the first of them holds */
    LOCATION_COMPUTED,        /* worked out from the first of them */
    LOCATION_STACK,           /* `number` bytes above the stack pointer */
    LOCATION_CONSTANT,        /* always `number` */
} LocationKind;

typedef struct {
    LocationKind kind;
    const char *registers[2]; /* only ones that can hold arguments; NULL for a word without one */
    int64_t number;
} EntryLocation;

EntryLocation location_at_entry(Dwarf_Die *parameter, Dwarf_Die *function, uint64_t entry);

#endif
