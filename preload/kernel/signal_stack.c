#include "kernel/signal_stack.h"

#include <signal.h>
#include <sys/mman.h>

#include "kernel/allowance.h"

/* The traditional SIGSTKSZ, which holds the kernel's frame and the timer's handler. */
#ifdef __aarch64__
enum { LEAST_SIZE = 16384 };
#else
enum { LEAST_SIZE = 8192 };
#endif

/* Handlers of the program that ask for an alternate stack will run on it too. */
enum { LENT_SIZE = 1 << 20, GUARD_SIZE = LARGEST_PAGE };

static char *allocate(void) {
    if (!allowance_take(ALLOWANCE_SIGNAL_STACKS, GUARD_SIZE + LENT_SIZE))
        return NULL;
    char *guard = system_map(-1, 0, GUARD_SIZE + LENT_SIZE, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK);
    if (!guard) {
        allowance_give_back(ALLOWANCE_SIGNAL_STACKS);
        return NULL;
    }
    SYSTEM_CALL(mprotect, guard, GUARD_SIZE, PROT_NONE);
    return guard + GUARD_SIZE;
}

bool signal_stack_update(SignalStack *stack) {
    stack_t current = {0};
    SYSTEM_CALL(sigaltstack, NULL, &current);
    if ((current.ss_flags & SS_DISABLE) && (stack->lent || (stack->lent = allocate()))) {
        const stack_t lent = {.ss_sp = stack->lent, .ss_size = LENT_SIZE};
        if (SYSTEM_CALL(sigaltstack, &lent, NULL) == 0)
            current = lent;
    }
    stack->base = (uintptr_t)current.ss_sp;
    stack->size = current.ss_size;
    return stack->size >= LEAST_SIZE;
}
