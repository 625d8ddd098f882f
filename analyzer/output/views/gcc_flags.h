/* The options that make gcc leave the hooks out of excluded functions, and of none that must stay.
 */
#ifndef OUTPUT_VIEWS_GCC_FLAGS_H
#define OUTPUT_VIEWS_GCC_FLAGS_H

#include "output/views/exclusions.h"

/* Each flag is at most `longest` bytes, and names the most called first. Adds the calls that they
 * are sure to remove to `covered`. The functions must have been located. */
GPtrArray *gcc_flags(const Exclusions *exclusions, size_t longest, uint64_t *covered);

#endif
