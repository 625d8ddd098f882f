/* Four coroutines take turns on stacks from malloc. */
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

enum { TASKS = 4, ROUNDS = 50, STACK_WORDS = 8192, SAVED_REGISTERS = 6 };

void switch_stack(void **save, void *resume);

static void *scheduler, *tasks[TASKS];
static int running, total, switches;

NOINLINE static void yield(void) {
    switch_stack(&tasks[running], scheduler);
}

NOINLINE static void step(void) {
    total++;
}

NOINLINE static void work(void) {
    yield();
    step();
}

static void body(void) {
    for (int i = 0; i < ROUNDS; i++)
        work();
    yield();
    abort();
}

NOINLINE static void count_switch(void) {
    switches++;
}

NOINLINE static void schedule(void) {
    for (int turn = 0; turn < TASKS * (ROUNDS + 1); turn++) {
        running = turn % TASKS;
        switch_stack(&scheduler, tasks[running]);
        count_switch();
    }
}

NOINLINE static void report(void) {
    printf("steps %d\n", total);
}

int main(void) {
    for (int i = 0; i < TASKS; i++) {
        void **top = (void **)calloc(STACK_WORDS, sizeof *top) + STACK_WORDS;
        top[-2] = (void *)body;
        tasks[i] = top - 2 - SAVED_REGISTERS;
    }
    schedule();
    report();
    return 0;
}
