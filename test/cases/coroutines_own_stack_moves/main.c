/* The main thread suspends its own stack, and a helper carries on with it for a while. */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#define NOINLINE __attribute__((noinline))

enum { ROUNDS = 50, STACK_SIZE = 256 * 1024 };

static ucontext_t task, idle, home;
static sem_t handed_over, handed_back;
static volatile int on_helper, on_main;

NOINLINE static void suspend(void) {
    swapcontext(&task, &idle);
}

NOINLINE static void answer(void) {
    on_helper++;
}

NOINLINE static void request(void) {
    suspend();
    answer();
}

NOINLINE static void go_back(void) {
    swapcontext(&task, &home);
}

NOINLINE static void tidy(void) {
    on_main++;
}

static void wait_for_task(void) {
    for (;;) {
        sem_post(&handed_over);
        sem_wait(&handed_back);
        swapcontext(&idle, &task);
    }
}

static void *help(void *unused) {
    for (int i = 0; i < ROUNDS; i++) {
        sem_wait(&handed_over);
        swapcontext(&home, &task);
        sem_post(&handed_back);
    }
    return unused;
}

int main(void) {
    sem_init(&handed_over, 0, 0);
    sem_init(&handed_back, 0, 0);
    getcontext(&idle);
    idle.uc_stack = (stack_t){.ss_sp = malloc(STACK_SIZE), .ss_size = STACK_SIZE};
    makecontext(&idle, wait_for_task, 0);
    pthread_t helper;
    pthread_create(&helper, NULL, help, NULL);
    for (int i = 0; i < ROUNDS; i++) {
        request();
        go_back();
        tidy();
    }
    pthread_join(helper, NULL);
    printf("%d and %d\n", on_helper, on_main);
    return 0;
}
