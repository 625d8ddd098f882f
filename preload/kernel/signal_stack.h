/* Keeps the CPU timer's signal, which needs some KiB, off stacks that may be nearly full.
 *
 * The signal goes to the thread's alternate stack, and a thread that has none is lent one. The
 * program's own alternate stack is empty unless one of its handlers runs there, and such handlers
 * block the signal: see wrappers/signals.c. */
#ifndef PRELOAD_SIGNAL_STACK_H
#define PRELOAD_SIGNAL_STACK_H

#include "base/system.h"

typedef struct {
    char *lent;     /* the shim's own, once one was needed; it lasts */
    uintptr_t base; /* of the one in force */
    size_t size;
} SignalStack;

/* Looks at the calling thread's, and lends it one if it has none. Returns whether the signal has
 * room there. Only inside a section. */
bool signal_stack_update(SignalStack *stack);

static inline bool signal_stack_holds(const SignalStack *stack, uintptr_t sp) {
    return sp - stack->base < stack->size;
}

#endif
