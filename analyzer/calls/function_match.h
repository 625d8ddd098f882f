/* What the user's patterns match, and what to say when they match nothing. */
#ifndef CALLS_FUNCTION_MATCH_H
#define CALLS_FUNCTION_MATCH_H

#include <glib.h>

#include "symbols/function.h"

/* Whether `text` is `pattern` itself (think of operator[]) or matches it as a glob. */
bool text_matches(const char *text, const char *pattern);

/* Tries the qualified name and the symbol; and the full and short names, if the pattern has
 * brackets or spaces as they do. The function's aliases count as well. */
bool function_matches(const Function *function, const char *pattern);

/* `tail` with as many of the function's outer scopes before it as make it match, or NULL. */
char *function_complete_tail(const Function *function, const char *tail);

/* A pattern that matches none of `functions` may lack its outer scopes. Returns it with them, if
 * there is only one way to add them, and otherwise a plain copy. */
char *function_pattern_complete(const GPtrArray *functions, const char *pattern);

/* The Functions among `functions` that match the completed pattern. If none does, fails and
 * suggests near names. */
GPtrArray *functions_matching(const GPtrArray *functions, const char *pattern, GError **error);

/* Fails with "no WHAT matches 'PATTERN'", and the nearest of the strings in `names`. */
bool fail_unmatched(GError **error, const char *what, const char *pattern, const GPtrArray *names);

/* Whether it is the end of several names, which functions_matching() refuses. */
bool function_pattern_is_ambiguous(const GPtrArray *functions, const char *pattern);

#endif
