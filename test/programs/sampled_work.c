/* work() gives 100 ms of CPU time each to its own loop, an inlined loop, a callee and libc. */
#include <string.h>
#include <time.h>

#include "sampled_work.h"

static char text[1 << 18];
static volatile size_t sink;

__attribute__((noinline)) static void callee(void) {
    SPIN(); /* in callee */
}

__attribute__((noinline)) static void work(void) {
    FOR_A_WHILE(SPIN());                                                        /* own */
    FOR_A_WHILE(inlined());                                                     /* calls inlined */
    FOR_A_WHILE(callee());                                                      /* calls callee */
    FOR_A_WHILE(sink += strcspn(text + sink % 2, "bcdefghijklmnopqrstuvwxyz")); /* calls libc */
}

int main(void) {
    memset(text, 'a', sizeof text - 1);
    work();
}
