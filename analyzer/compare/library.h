/* Tells the code that a program's author did not write, and so should not be blamed for. */
#ifndef COMPARE_LIBRARY_H
#define COMPARE_LIBRARY_H

#include "symbols/function.h"

typedef enum {
    CODE_OWN,
    CODE_INSTALLED_HEADER, /* by its source file, of which another build may have its own copy */
    CODE_LIBRARY,          /* the language's own, or a system library that is only sampled */
} Authorship;

Authorship authorship_of(const Function *function);

/* Whether nearly every program has it: main(), and what runs before and after that. */
bool is_start_up_code(const Function *function);

#endif
