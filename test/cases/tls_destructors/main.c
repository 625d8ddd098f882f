/* Eight threads in turn, so that each may inherit the buffer of the one before. */
#include <limits.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>

static pthread_key_t key;
static int destroyed;

static void count_one(void) {
    destroyed++;
}

static void destroy(void *round) {
    count_one();
    if ((uintptr_t)round < PTHREAD_DESTRUCTOR_ITERATIONS)
        pthread_setspecific(key, (char *)round + 1);
}

static void *worker(void *arg) {
    pthread_setspecific(key, (void *)1);
    return arg;
}

int main(void) {
    pthread_key_create(&key, destroy);
    for (int i = 0; i < 8; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, worker, NULL);
        pthread_join(thread, NULL);
    }
    printf("destroyed %d\n", destroyed);
    return 0;
}
