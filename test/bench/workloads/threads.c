/* threads COUNT CALLS: that many threads, all alive at once, each make that many calls. */
#include <pthread.h>
#include <stdlib.h>

enum { MOST_THREADS = 256 };

static pthread_barrier_t all_done;
static long calls;

__attribute__((noinline)) static void step(void) {
    __asm__ volatile("");
}

static void *work(void *unused) {
    for (long i = 0; i < calls; i++)
        step();
    pthread_barrier_wait(&all_done);
    return unused;
}

int main(int argc, char **argv) {
    pthread_t threads[MOST_THREADS];
    long count = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    if (count < 1 || count > MOST_THREADS)
        return 2;
    calls = strtol(argv[2], NULL, 10);
    pthread_barrier_init(&all_done, NULL, (unsigned)count);
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
