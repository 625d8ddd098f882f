/* A loop made of getcontext and setcontext. */
#include <stdio.h>
#include <ucontext.h>

#define NOINLINE __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

static ucontext_t top;
static volatile int rounds;

NOINLINE static void inner(void) {
    rounds++;
    setcontext(&top);
}

INLINE void outer(void) {
    inner();
}

NOINLINE static void report(void) {
    printf("rounds %d\n", rounds);
}

NOINLINE static void run(void) {
    getcontext(&top);
    if (rounds < 10)
        outer();
    report();
}

int main(void) {
    run();
    return 0;
}
