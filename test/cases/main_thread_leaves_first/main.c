/* The process ends when its last thread does. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

int library_run(void);

static pthread_t main_thread;

static void *survivor(void *arg) {
    pthread_join(main_thread, NULL);
    usleep(10000);
    printf("answer %d\n", library_run());
    return arg;
}

int main(void) {
    pthread_t thread;
    main_thread = pthread_self();
    pthread_create(&thread, NULL, survivor, NULL);
    pthread_exit(NULL);
}
