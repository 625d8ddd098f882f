/* Which patterns of the recording filters have matched a function, in any process of a run. */
#ifndef CALLS_PATTERN_USE_H
#define CALLS_PATTERN_USE_H

#include <glib.h>
#include <stdbool.h>

typedef struct PatternUse PatternUse;

PatternUse *pattern_use_new(void);
void pattern_use_free(PatternUse *use);

void pattern_use_add(PatternUse *use, const char *variable, const char *pattern, bool has_matched);

/* Adds a warning for each variable with patterns that matched nothing. */
void pattern_use_warn(const PatternUse *use, GPtrArray *warnings);

#endif
