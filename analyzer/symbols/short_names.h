/* Names that fit a terminal and still tell functions apart. */
#ifndef SYMBOLS_SHORT_NAMES_H
#define SYMBOLS_SHORT_NAMES_H

#include <glib.h>

/* Sets the `short_name` of each Function: its `qualified_name`, and as few template arguments and
 * parameters as set it apart from the others. Where that would get long, a number does it.
 * Functions of one `name` stay alike: see marks.h. The result does not depend on the order. */
void short_names_assign(GPtrArray *functions, GStringChunk *strings);

#endif
