/* Every coroutine runs the same functions, so only the stack tells them apart. */
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#define NOINLINE __attribute__((noinline))

enum { TASKS = 2000, ROUNDS = 3, STACK_SIZE = 16 * 1024 };

static ucontext_t scheduler, tasks[TASKS];
static int running, total, switches;

NOINLINE static void yield(void) {
    swapcontext(&tasks[running], &scheduler);
}

NOINLINE static void step(void) {
    total++;
}

static void work(void) {
    yield();
    step();
}

static void body(void) {
    for (int i = 0; i < ROUNDS; i++)
        work();
}

static void count_switch(void) {
    switches++;
}

NOINLINE static void schedule(void) {
    for (int turn = 0; turn < TASKS * (ROUNDS + 1); turn++) {
        running = turn * 7 % TASKS;
        swapcontext(&scheduler, &tasks[running]);
        count_switch();
    }
}

NOINLINE static void create(ucontext_t *task, char *stack, void (*body)(void)) {
    getcontext(task);
    task->uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
    task->uc_link = &scheduler;
    makecontext(task, body, 0);
}

int main(void) {
    char *stacks = malloc(TASKS * STACK_SIZE);
    for (int i = 0; i < TASKS; i++)
        create(&tasks[i], stacks + i * STACK_SIZE, body);
    schedule();
    printf("steps %d\n", total);
    return 0;
}
