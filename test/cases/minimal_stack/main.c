/* main is not instrumented, so the tracer sets itself up on the small stack. */
#include <limits.h>
#include <pthread.h>
#include <stdio.h>

#define UNTRACED __attribute__((no_instrument_function))

static volatile int total;

static void step(void) {
    total++;
}

static void *worker(void *arg) {
    volatile char used[5 * 1024];
    used[0] = 0;
    for (int i = used[0]; i < 200000; i++)
        step();
    return arg;
}

UNTRACED int main(void) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    if (pthread_create(&thread, &attributes, worker, NULL) != 0)
        return 1;
    pthread_join(thread, NULL);
    printf("steps %d\n", total);
    return 0;
}
