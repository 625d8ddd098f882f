/* The frames of a dropped generator must not become parents of the next one's. */
#include <stdio.h>
#include <ucontext.h>

#define NOINLINE __attribute__((noinline))

enum { STACK_SIZE = 64 * 1024 };

static ucontext_t scheduler, generator;
static char generator_stack[STACK_SIZE];
static int slot, sum;

NOINLINE static void produce(int value) {
    slot = value;
    swapcontext(&generator, &scheduler);
}

static void ones(void) {
    for (;;)
        produce(1);
}

static void counting(void) {
    for (int i = 1;; i++)
        produce(i);
}

NOINLINE static void consume(void) {
    sum += slot;
}

NOINLINE static void create(ucontext_t *task, char *stack, void (*body)(void)) {
    getcontext(task);
    task->uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
    task->uc_link = &scheduler;
    makecontext(task, body, 0);
}

NOINLINE static void take_two(void (*body)(void)) {
    create(&generator, generator_stack, body);
    for (int i = 0; i < 2; i++) {
        swapcontext(&scheduler, &generator);
        consume();
    }
}

int main(void) {
    for (int i = 0; i < 5000; i++)
        take_two(i % 2 ? counting : ones);
    printf("sum %d\n", sum);
    return 0;
}
