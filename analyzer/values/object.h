/* A variable as it is at a function's entry or return, and the explicit entry that would record it.
 */
#ifndef VALUES_OBJECT_H
#define VALUES_OBJECT_H

#include "values/types.h"

enum { LONGEST_PLACE = 128 };

typedef enum { OBJECT_UNKNOWN, OBJECT_IN_REGISTERS, OBJECT_IN_MEMORY, OBJECT_CONSTANT } ObjectKind;

typedef struct {
    ObjectKind kind;
    Dwarf_Die type;
    const char *registers[2];    /* for its two words; NULL for one that is lost */
    char address[LONGEST_PLACE]; /* a place that holds the address which the offset is from */
    int64_t bit_offset;
    unsigned bits; /* of a bit-field; otherwise 0 */
    int64_t constant;
    bool is_text; /* whatever it points to */
} Object;

/* Each of these moves to another object, or fails for the type. An unknown one stays so. */
bool object_select(Object *object, const char *member); /* through a pointer, if need be */
bool object_index(Object *object, int64_t index);

/* Takes the object for the address of one of the same type. */
void object_follow(Object *object);

/* Appends its type and place, such as i32@rdi[8], or ? if it cannot be recorded. */
void object_describe(const Object *object, GString *entry);

#endif
