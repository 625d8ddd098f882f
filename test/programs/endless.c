/* Two threads call for ever, and count their calls in the file "progress", which outlives them. */
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile uint64_t *progress;
static pthread_barrier_t ready;

static void left_step(void) {
    progress[0]++;
}

static void right_step(void) {
    progress[1]++;
}

static void *right_walk(void *arg) {
    pthread_barrier_wait(&ready);
    for (;;)
        right_step();
    return arg;
}

static void left_walk(void) {
    pthread_barrier_wait(&ready);
    puts("walking");
    fflush(stdout);
    for (;;)
        left_step();
}

int main(void) {
    const size_t size = 2 * sizeof *progress;
    pthread_t thread;
    int file = open("progress", O_RDWR | O_CREAT | O_TRUNC, 0600);
    if (ftruncate(file, size) != 0)
        return 1;
    progress = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    pthread_barrier_init(&ready, NULL, 2);
    pthread_create(&thread, NULL, right_walk, NULL);
    left_walk();
}
