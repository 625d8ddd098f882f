/* What the analyzer says of a module's functions: see ftrace_args.h. Only inside a section, with
 * the lock held. */
#ifndef PRELOAD_ANSWERS_H
#define PRELOAD_ANSWERS_H

#include "values/signature.h"

typedef struct Entry {
    const Signature *signature;
    size_t index; /* in FTRACE_ARGS, or SIZE_MAX */
    struct Entry *next;
} Entry;

/* Whether there is an analyzer to ask. */
bool answers_prepare(void);

/* The entries for the file at `path`, and perhaps for others. It may have to wait for them. */
const Entry *answers_about(const char *path);

/* Puts an entry first in a list. */
void entries_add(Entry **list, const Signature *signature, size_t index);

#endif
