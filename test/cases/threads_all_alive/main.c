/* A tracer that kept a descriptor for each thread would use them up. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>

enum { THREADS = 500 };

static pthread_barrier_t barrier;
static _Atomic int total;

static void step(void) {
    total++;
}

static void *worker(void *arg) {
    for (int i = 0; i < 10; i++)
        step();
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return arg;
}

int main(void) {
    static pthread_t threads[THREADS];
    int opened = 0;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32});
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, worker, NULL);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < 20; i++)
        opened += open("/dev/null", O_RDONLY) >= 0;
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("opened %d\n", opened);
    return 0;
}
