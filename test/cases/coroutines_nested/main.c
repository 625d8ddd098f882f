/* A generator pulls from another generator. */
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#define NOINLINE __attribute__((noinline))

enum { ITEMS = 100, STACK_SIZE = 64 * 1024 };

static ucontext_t consumer, filtering, producing;
static volatile int made, taken;

NOINLINE static void produce(void) {
    made++;
}

static void source(void) {
    for (;;) {
        produce();
        swapcontext(&producing, &filtering);
    }
}

NOINLINE static void pull(void) {
    swapcontext(&filtering, &producing);
}

static void filter(void) {
    for (;;) {
        pull();
        pull();
        swapcontext(&filtering, &consumer);
    }
}

NOINLINE static void consume(void) {
    swapcontext(&consumer, &filtering);
    taken++;
}

NOINLINE static void create(ucontext_t *context, void (*body)(void)) {
    getcontext(context);
    context->uc_stack = (stack_t){.ss_sp = malloc(STACK_SIZE), .ss_size = STACK_SIZE};
    makecontext(context, body, 0);
}

int main(void) {
    create(&filtering, filter);
    create(&producing, source);
    for (int i = 0; i < ITEMS; i++)
        consume();
    printf("%d of %d\n", taken, made);
    return 0;
}
