/* OpenSSH's unprivileged child confines itself this way. */
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>

static volatile int total;

static void step(void) {
    total++;
}

static void *work(void *arg) {
    for (int i = 0; i < 200000; i++)
        step();
    return arg;
}

int main(void) {
    pthread_t thread;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
    work(NULL);
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    printf("steps %d\n", total);
    return 0;
}
