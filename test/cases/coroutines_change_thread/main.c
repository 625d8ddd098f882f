/* Each thread carries the coroutine for one step, as in an M:N scheduler. */
#include <pthread.h>
#include <stdio.h>
#include <ucontext.h>

#define NOINLINE __attribute__((noinline))

enum { STEPS = 10, STACK_SIZE = 64 * 1024 };

static ucontext_t scheduler, task;
static char task_stack[STACK_SIZE];
static int total, switches;

NOINLINE static void yield(void) {
    swapcontext(&task, &scheduler);
}

NOINLINE static void step(void) {
    total++;
}

NOINLINE static void work(void) {
    yield();
    step();
}

static void body(void) {
    for (int i = 0; i < STEPS; i++)
        work();
}

NOINLINE static void count_switch(void) {
    switches++;
}

static void *carrier(void *arg) {
    swapcontext(&scheduler, &task);
    count_switch();
    return arg;
}

NOINLINE static void create(ucontext_t *task, char *stack, void (*body)(void)) {
    getcontext(task);
    task->uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
    task->uc_link = &scheduler;
    makecontext(task, body, 0);
}

int main(void) {
    create(&task, task_stack, body);
    for (int i = 0; i <= STEPS; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, carrier, NULL);
        pthread_join(thread, NULL);
    }
    printf("steps %d\n", total);
    return 0;
}
