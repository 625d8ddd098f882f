/* The abandoned frames and the next call all share the stack position of attempt(). */
#include <setjmp.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

static jmp_buf retry;
static volatile int failures, successes;

NOINLINE static void fail(void) {
    longjmp(retry, 1);
}

INLINE void check(int value) {
    if (value % 3 == 1)
        longjmp(retry, 1);
    if (value % 3 == 2)
        fail();
}

INLINE void parse(int value) {
    check(value);
    successes++;
}

INLINE void recover(void) {
    failures++;
}

NOINLINE static void attempt(int value) {
    if (setjmp(retry) == 0)
        parse(value);
    else
        recover();
}

int main(void) {
    for (int i = 0; i < 30; i++)
        attempt(i);
    printf("failures %d, successes %d\n", failures, successes);
    return 0;
}
