/* Compilers number lambdas, anonymous types and outlined regions in the order of the source, so one
 * more renames the rest. This finds which of the head's is which of the base's. */
#ifndef COMPARE_NUMBERED_H
#define COMPARE_NUMBERED_H

#include "compare/comparison.h"

typedef struct Numbered Numbered;

Numbered *numbered_new(void);
void numbered_free(Numbered *numbered);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Numbered, numbered_free)

bool name_is_numbered(const char *name);

/* Adds to what a key costs in a mean run. A key starts with a numbered name. */
void numbered_add(Numbered *numbered, Side side, const char *key, double calls, double ns);

/* After the last of those: the base's key for the same function, or else one that the base does
 * not have. The text belongs to `numbered`. */
const char *numbered_base_key(Numbered *numbered, const char *head_key);

#endif
