#define _GNU_SOURCE
#include <fenv.h>
#include <stdio.h>

static volatile int total;

static void step(void) {
    total++;
}

static void work(void) {
    for (int i = 0; i < 200000; i++)
        step();
}

/* Not instrumented, so the tracer sets itself up with the traps on. */
__attribute__((no_instrument_function)) int main(void) {
    printf("at the start %d\n", fetestexcept(FE_ALL_EXCEPT));
    feenableexcept(FE_ALL_EXCEPT);
    work();
    printf("at the end %d\n", fetestexcept(FE_ALL_EXCEPT));
    return 0;
}
