/* Prints the CPU nanoseconds of one uncontended lock and unlock, or of two readings of the clock.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"

enum { ROUNDS = 2000000, MANY = 1000000 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, *many;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;

static void read_clock(long round) {
    (void)round;
    clock_cycles();
    clock_cycles();
}

static void lock_mutex(long round) {
    (void)round;
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
}

static void lock_rwlock(long round) {
    (void)round;
    pthread_rwlock_rdlock(&rwlock);
    pthread_rwlock_unlock(&rwlock);
}

static __attribute__((noinline)) void take(pthread_mutex_t *lock) {
    if (pthread_mutex_lock(lock) != 0)
        abort();
}

static void lock_through_wrapper(long round) {
    (void)round;
    take(&mutex);
    pthread_mutex_unlock(&mutex);
}

static void lock_many(long round) {
    pthread_mutex_lock(&many[round % MANY]);
    pthread_mutex_unlock(&many[round % MANY]);
}

static void *idle(void *unused) {
    pause();
    return unused;
}

static double cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*step)(long round);
    } cases[] = {{"clock", read_clock},
                 {"mutex", lock_mutex},
                 {"rwlock", lock_rwlock},
                 {"wrapped", lock_through_wrapper},
                 {"many", lock_many}};
    pthread_t thread; /* glibc's locks are cheaper while there is only one */
    pthread_create(&thread, NULL, idle, NULL);
    many = calloc(MANY, sizeof *many);
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) != 0)
            continue;
        double start = 0;
        for (long round = 0; round < MANY + ROUNDS; round++) {
            if (round == MANY)
                start = cpu_ns();
            cases[i].step(round);
        }
        printf("%f\n", (cpu_ns() - start) / ROUNDS);
    }
    return 0;
}
