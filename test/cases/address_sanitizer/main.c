/* Jumps, allocates and starts a thread, all of which the sanitizer intercepts. */
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

static jmp_buf retry;
static _Atomic int total;

static void step(void) {
    int *volatile cell = calloc(1, sizeof *cell);
    total += *cell + 1;
    free(cell);
}

static void *work(void *arg) {
    for (int i = 0; i < 20000; i++)
        step();
    return arg;
}

NOINLINE static void give_up(void) {
    volatile char guarded[100] = {1};
    longjmp(retry, guarded[0]);
}

int main(void) {
    pthread_t thread;
    if (setjmp(retry) == 0)
        give_up();
    pthread_create(&thread, NULL, work, NULL);
    work(NULL);
    pthread_join(thread, NULL);
    printf("steps %d\n", total);
    return 0;
}
