/* Each handler belongs under the function that pushed it. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static int cleanups;

NOINLINE static void scrub(volatile char *buffer) {
    buffer[0] = 0;
    cleanups++;
}

NOINLINE static void inner_cleanup(void *arg) {
    char buffer[32 * 1024];
    scrub(arg ? arg : buffer);
}

NOINLINE static void outer_cleanup(void *arg) {
    char buffer[64 * 1024];
    scrub(arg ? arg : buffer);
}

NOINLINE static void wait_forever(void) {
    for (;;)
        pause();
}

NOINLINE static void middle(void) {
    pthread_cleanup_push(inner_cleanup, NULL);
    wait_forever();
    pthread_cleanup_pop(0);
}

static void *sleeper(void *arg) {
    pthread_cleanup_push(outer_cleanup, NULL);
    middle();
    pthread_cleanup_pop(0);
    return arg;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, sleeper, NULL);
    pthread_cancel(thread);
    pthread_join(thread, NULL);
    printf("cleanups %d\n", cleanups);
    return 0;
}
