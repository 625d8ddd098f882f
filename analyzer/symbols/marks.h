/* The notes in brackets after a name: which other names the function has, and what sets it apart
 * from functions of the same name. */
#ifndef SYMBOLS_MARKS_H
#define SYMBOLS_MARKS_H

#include <glib.h>

/* Sets each Function's `long_name` and adds to its `short_name`, so that no two have the same.
 *
 * A comparison has one row for what two builds, or a function's clones, have in common. It passes
 * `shared_modules`, the set of the names of those modules that tell its rows apart; others NULL. */
void marks_assign(GPtrArray *functions, GHashTable *shared_modules, GStringChunk *strings);

#endif
