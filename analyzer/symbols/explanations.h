/* Why names or lines are missing, and what to do about it. */
#ifndef SYMBOLS_EXPLANATIONS_H
#define SYMBOLS_EXPLANATIONS_H

#include "symbols/module_state.h"

/* The caller frees the text. */
char *explain_missing_lines(ModuleState *state);

/* Adds texts to `warnings`, for those of `functions` that have no name. `modules` holds every
 * ModuleState. */
void explain_missing_names(const GPtrArray *modules, const GPtrArray *functions,
                           GPtrArray *warnings);

#endif
