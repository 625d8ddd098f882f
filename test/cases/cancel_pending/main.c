/* The cancellation is already pending at the thread's first instrumented call. */
#include <pthread.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

static volatile int total;

static void step(void) {
    total++;
}

NOINLINE static void worker(void) {
    for (int i = 0; i < 300000; i++)
        step();
    pthread_testcancel();
}

__attribute__((no_instrument_function)) static void *start(void *arg) {
    pthread_cancel(pthread_self());
    worker();
    return arg;
}

int main(void) {
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, start, NULL);
    pthread_join(thread, &result);
    printf("cancelled %d, steps %d\n", result == PTHREAD_CANCELED, total);
    return 0;
}
