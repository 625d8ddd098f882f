/* Where x86-64's calling convention puts arguments and results. */
#ifndef VALUES_CONVENTION_H
#define VALUES_CONVENTION_H

#include "values/object.h"

/* Starts as all zeros. Take the result first, and then each argument in turn. */
typedef struct {
    unsigned integers, vectors;
    uint64_t stack_bytes;
    bool is_lost; /* something was passed in a way that is not known, and so is all that follows */
} Convention;

Object convention_result(Convention *convention, Dwarf_Die *type);

/* With `is_indirect`, the object's place holds its address: see object_follow(). */
Object convention_argument(Convention *convention, Dwarf_Die *type, bool *is_indirect);

/* The name of a register that can hold an argument, by its number in DWARF; or NULL. */
const char *convention_register(unsigned number);

/* Rises with the order in which the registers of one kind are used. */
int convention_rank(const char *name);

#endif
