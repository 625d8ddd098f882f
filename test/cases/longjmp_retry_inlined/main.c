/* A retry loop made of setjmp alone. */
#include <setjmp.h>
#include <stdio.h>

#define INLINE static inline __attribute__((always_inline))

static jmp_buf again;
static volatile int tries;

INLINE void try_once(void) {
    if (++tries < 1000)
        _longjmp(again, 1);
}

INLINE void report(void) {
    printf("tries %d\n", tries);
}

int main(void) {
    _setjmp(again);
    try_once();
    report();
    return 0;
}
