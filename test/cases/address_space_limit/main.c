/* Its own memory is all in place before the limit falls. */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/resource.h>

#define NOINLINE __attribute__((noinline))

static sem_t limited;
static volatile int total, depth;

static void step(void) {
    total++;
}

NOINLINE static void dive(int levels) {
    if (levels > 1)
        dive(levels - 1);
    depth++;
}

static void forbid_growth(void) {
    setrlimit(RLIMIT_AS, &(struct rlimit){0, 0});
}

__attribute__((no_instrument_function)) static void *latecomer(void *arg) {
    sem_wait(&limited);
    dive(5000);
    for (int i = 0; i < 200000; i++)
        step();
    return arg;
}

int main(void) {
    static char output[BUFSIZ];
    pthread_t thread;
    setvbuf(stdout, output, _IOFBF, sizeof output);
    sem_init(&limited, 0, 0);
    pthread_create(&thread, NULL, latecomer, NULL);
    forbid_growth();
    for (int i = 0; i < 200000; i++)
        step();
    sem_post(&limited);
    pthread_join(thread, NULL);
    printf("steps %d, depth %d\n", total, depth);
    return 0;
}
