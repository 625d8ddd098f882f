/* Test doubles, sandboxes and language runtimes replace library functions like this. */
#include <pthread.h>
#include <stdio.h>

extern int intrusions;
static volatile int total;

static void step(void) {
    total++;
}

static void *work(void *arg) {
    for (int i = 0; i < 100000; i++)
        step();
    return arg;
}

int main(void) {
    pthread_t thread;
    work(NULL);
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    printf("steps %d, intrusions %d\n", total, intrusions);
    return 0;
}
