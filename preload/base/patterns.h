/* Lists of globs, as the settings take them. */
#ifndef PRELOAD_PATTERNS_H
#define PRELOAD_PATTERNS_H

#include "base/system.h"

typedef enum { PATTERN_UNMATCHED, PATTERN_NEWLY_MATCHED, PATTERN_MATCHED } PatternState;

typedef struct {
    const char *globs; /* each ends in NUL */
    size_t count;
    uint8_t *states; /* a PatternState for each, and then whether any is newly matched */
} Patterns;

/* Rewrites a list, parted by commas or lines and with # comments, as its globs. A comma or a #
 * inside the brackets of a name is part of it. False if there is no memory. */
bool patterns_split(char *list, Patterns *patterns);

/* The same for a list whose items end where `end_of_item` says. */
bool patterns_split_by(char *list, const char *(*end_of_item)(const char *), Patterns *patterns);

void patterns_note_match(const Patterns *patterns, size_t index);

/* Each of these says whether one of the patterns matches, and notes all that do. Only inside a
 * section, with the lock held. */

/* The symbol, with or without a suffix such as .constprop.0, or its name as reports print it. */
bool patterns_match_symbol(const Patterns *patterns, const char *symbol);

/* A pattern `module:GLOB` matches a module's file name, or its path if the glob has a slash. */
bool patterns_match_module(const Patterns *patterns, const char *path);

/* Whether the first `length` bytes of `name` match a glob with *, ? and [...]. */
bool glob_matches(const char *glob, const char *name, size_t length);

#endif
