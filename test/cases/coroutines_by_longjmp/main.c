/* Here a jump suspends frames, where it would usually abandon them. */
#undef _FORTIFY_SOURCE
#include <setjmp.h>
#include <stdio.h>
#include <ucontext.h>

#define NOINLINE __attribute__((noinline))

enum { TASKS = 3, ROUNDS = 20, STACK_SIZE = 64 * 1024 };

static jmp_buf scheduler, tasks[TASKS];
static char stacks[TASKS][STACK_SIZE];
static int running, total, switches;

NOINLINE static void yield(void) {
    if (_setjmp(tasks[running]) == 0)
        _longjmp(scheduler, 1);
}

NOINLINE static void step(void) {
    total++;
}

NOINLINE static void work(void) {
    yield();
    step();
}

static void body(void) {
    for (;;)
        work();
}

NOINLINE static void resume(int first_time) {
    static ucontext_t start;
    if (_setjmp(scheduler) != 0)
        return;
    if (!first_time)
        _longjmp(tasks[running], 1);
    getcontext(&start);
    start.uc_stack = (stack_t){.ss_sp = stacks[running], .ss_size = STACK_SIZE};
    makecontext(&start, body, 0);
    setcontext(&start);
}

NOINLINE static void count_switch(void) {
    switches++;
}

NOINLINE static void schedule(void) {
    for (int turn = 0; turn < TASKS * (ROUNDS + 1); turn++) {
        running = turn % TASKS;
        resume(turn < TASKS);
        count_switch();
    }
}

int main(void) {
    schedule();
    printf("steps %d\n", total);
    return 0;
}
