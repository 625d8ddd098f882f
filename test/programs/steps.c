/* Usage: steps CALLS [THREADS]. Each thread, the main one included, calls step() that often. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_THREADS = 16 };

static long calls_each;
static _Thread_local volatile long own_steps;
static _Atomic long all_steps;

static void step(void) {
    own_steps++;
}

static void *walk(void *arg) {
    for (long i = 0; i < calls_each; i++)
        step();
    all_steps += own_steps;
    return arg;
}

int main(int argc, char **argv) {
    pthread_t threads[MAX_THREADS];
    int others = argc > 2 ? atoi(argv[2]) - 1 : 0;
    calls_each = argc > 1 ? atol(argv[1]) : 1;
    for (int i = 0; i < others; i++)
        pthread_create(&threads[i], NULL, walk, NULL);
    walk(NULL);
    for (int i = 0; i < others; i++)
        pthread_join(threads[i], NULL);
    printf("steps %ld\n", all_steps);
    return 0;
}
