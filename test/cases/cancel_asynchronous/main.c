/* Each victim runs for a slightly different time. */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

static sem_t started;
static volatile int total;

static void step(void) {
    total++;
}

static void *spinner(void *arg) {
    sem_post(&started);
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (;;)
        step();
    return arg;
}

static int stop_one(int delay_us) {
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, spinner, NULL);
    sem_wait(&started);
    usleep(delay_us);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    return result == PTHREAD_CANCELED;
}

int main(void) {
    int cancelled = 0;
    sem_init(&started, 0, 0);
    for (int i = 0; i < 50; i++)
        cancelled += stop_one(i * 10);
    printf("cancelled %d\n", cancelled);
    return 0;
}
