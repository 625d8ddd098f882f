/* LLVM drops the result of a static function whose callers have no use for it, and does not say so.
 */
#ifndef VALUES_RESULT_USE_H
#define VALUES_RESULT_USE_H

#include "values/types.h"

/* Whether some call of the function is seen to read %rax, or %xmm0. `code` may be NULL. */
bool result_is_used(Dwarf_Die *function, Elf *code, bool is_vector);

#endif
