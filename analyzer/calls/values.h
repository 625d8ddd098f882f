/* What was recorded of one call: its arguments, its result and its tags. */
#ifndef CALLS_VALUES_H
#define CALLS_VALUES_H

#include <glib.h>

#include "ftrace_record_format.h"
#include "symbols/function.h"

typedef struct {
    const char *name; /* NULL if there is no such value */
    FtValueType type;
    GHashTable *enumerators; /* from a gint64 to its name, or NULL */
} ValueField;

/* By place: the arguments, and then the result. */
typedef struct Signature {
    ValueField fields[FT_PLACE_RESULT + 1];
} Signature;

Signature *signature_new(void);
void signature_free(void *signature);

/* `name` must last. */
void signature_add(Signature *signature, const FtValueRecord *record, const char *name,
                   const char *enumerators);

typedef struct {
    const char *name;
    FtValueType type; /* FT_TYPE_UNKNOWN if it was not recorded */
    uint32_t place;
    uint64_t number;
    const char *enumerator; /* the number's name, or NULL */
    const char *text;       /* may hold any bytes; NULL for a null pointer */
    uint32_t length;
    bool is_cut;
} Value;

/* Shared by counting. NULL stands for none, everywhere. */
typedef struct Values Values;

Values *values_ref(Values *values);
void values_unref(void *values);

/* Copies `value`, which replaces an earlier one of its place or, if it is a tag, of its name.
 * `signature` may be NULL. */
void values_add(Values **values, const Signature *signature, const Value *value);

/* Moves all that `later` has into `values`, and lets go of it. */
void values_merge(Values **values, Values *later);

enum { MOST_TAGS = 32 }; /* of one call; later names are left out */

/* Points into the Values. What the function has, but was not recorded, is there as unknown. */
typedef struct {
    Value arguments[FT_MOST_ARGUMENTS + MOST_TAGS]; /* and then the tags */
    guint count;
    Value result; /* without a name if the function has none */
} ValueList;

/* Returns whether there is anything in it. */
bool values_list(const Values *values, const Function *function, ValueList *list);

/* These two do not look at names. */
bool value_equal(const Value *a, const Value *b);
guint value_hash(const Value *value);

bool values_equal(const Values *a, const Values *b);

#endif
