/* The stacks lie within the thread's own, so addresses alone do not show a switch. */
#include <stdio.h>
#include <ucontext.h>

#define NOINLINE __attribute__((noinline))

enum { STACK_SIZE = 64 * 1024 };

static ucontext_t scheduler, tasks[3];
static volatile int passes, steps[3];

NOINLINE static void pass_to(int next) {
    passes++;
    swapcontext(&tasks[(next + 2) % 3], &tasks[next]);
}

static void first_step(void) {
    steps[0]++;
}

static void second_step(void) {
    steps[1]++;
}

static void third_step(void) {
    steps[2]++;
}

static void first(void) {
    for (int i = 0; i < 100; i++) {
        first_step();
        pass_to(1);
    }
}

static void second(void) {
    for (;;) {
        second_step();
        pass_to(2);
    }
}

static void third(void) {
    for (;;) {
        third_step();
        pass_to(0);
    }
}

NOINLINE static void create(ucontext_t *task, char *stack, void (*body)(void)) {
    getcontext(task);
    task->uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
    task->uc_link = &scheduler;
    makecontext(task, body, 0);
}

NOINLINE static void play(void) {
    swapcontext(&scheduler, &tasks[0]);
}

NOINLINE static void report(void) {
    printf("passes %d\n", passes);
}

int main(void) {
    char stacks[3][STACK_SIZE];
    create(&tasks[0], stacks[1], first);
    create(&tasks[1], stacks[0], second);
    create(&tasks[2], stacks[2], third);
    play();
    report();
    return 0;
}
