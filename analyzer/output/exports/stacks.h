/* The call tree as a list of whole stacks, for the formats that spell out each one. */
#ifndef EXPORTS_STACKS_H
#define EXPORTS_STACKS_H

#include "output/exports/labels.h"

typedef struct {
    const Label *const *frames; /* outermost first */
    uint32_t depth;
    uint64_t calls; /* of the innermost frame */
    int64_t self_ns;
} Stack;

typedef void (*StackFunc)(void *data, const Stack *stack);

/* Visits every stack, callers before callees and the costliest first.
 *
 * Such a list grows with the square of the depth, so very deep stacks are shortened in a way that
 * keeps each function's calls and self time. `profile` then gets a warning. */
void stacks_visit(Profile *profile, Labels *labels, StackFunc visit, void *data);

#endif
