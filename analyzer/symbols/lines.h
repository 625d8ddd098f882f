/* Source lines and inlining, for the Modules and Functions of a Symbols. A module's debug
 * information is read on first use. */
#ifndef SYMBOLS_LINES_H
#define SYMBOLS_LINES_H

#include <glib.h>

#include "symbols/function.h"

/* Fills its `file` and `line`. */
void lines_locate(Function *function);

/* The SourceLines of an instruction, from the innermost inlined function out to its host. Empty
 * without debug information. The array belongs to the module. */
const GArray *lines_at(const Module *module, uint64_t offset);

/* "Cache::find", for the function of one of those lines; or NULL. The caller frees it. */
char *lines_scoped_name(const Module *module, uint64_t offset, guint line_index);

/* Whether `caller` holds an inlined copy of `callee`, by the debug information. */
Inlining lines_inlining(const Function *caller, const Function *callee);

/* Why some code in `module` has no lines, and what to do about it. The caller frees the text. */
char *lines_explain_missing(const Module *module);

#endif
