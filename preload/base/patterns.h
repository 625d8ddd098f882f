/* Lists of globs, as the settings take them. */
#ifndef PRELOAD_PATTERNS_H
#define PRELOAD_PATTERNS_H

#include "base/system.h"

typedef struct {
    const char *globs; /* each ends in NUL */
    size_t count;
} Patterns;

/* Rewrites a list, parted by commas or lines and with # comments, as its globs. */
Patterns patterns_split(char *list);

/* Whether one of the patterns matches the symbol, with or without a suffix such as .constprop.0. */
bool patterns_match_symbol(const Patterns *patterns, const char *symbol);

/* Whether the first `length` bytes of `name` match a glob with *, ? and [...]. */
bool glob_matches(const char *glob, const char *name, size_t length);

#endif
