/* Finds the same function in runs that may be of different builds. */
#ifndef COMPARE_IDENTITY_H
#define COMPARE_IDENTITY_H

#include "compare/digest.h"

/* Functions that are the same have one `number`. New numbers count up from 0. */
typedef void (*IdentityFunc)(void *data, Side side, const Function *function, guint number);

/* Calls `visit` for each Function of the base, and then for each of the head. */
void identify_functions(DigestSet *const sets[SIDES], IdentityFunc visit, void *data);

#endif
