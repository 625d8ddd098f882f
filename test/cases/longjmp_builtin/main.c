/* Interpreters such as Ruby unwind this way. */
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

static void *target[5];
static volatile int recovered;

NOINLINE static void inner(void) {
    __builtin_longjmp(target, 1);
}

NOINLINE static void outer(void) {
    inner();
}

NOINLINE static void recover(void) {
    volatile char scratch[4096];
    scratch[0] = 1;
    recovered += scratch[0];
}

NOINLINE static void attempt(void) {
    if (__builtin_setjmp(target) == 0)
        outer();
    else
        recover();
}

int main(void) {
    for (int i = 0; i < 20; i++)
        attempt();
    printf("recovered %d\n", recovered);
    return 0;
}
