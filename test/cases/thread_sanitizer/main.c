#include <pthread.h>
#include <stdio.h>

enum { THREADS = 4, STEPS = 50000 };

static void step(long *total) {
    ++*total;
}

static void *worker(void *total) {
    for (int i = 0; i < STEPS; i++)
        step(total);
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    long totals[THREADS] = {0}, sum = 0;
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, worker, &totals[i]);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        sum += totals[i];
    }
    printf("steps %ld\n", sum);
    return 0;
}
