/* One thread works until it has used some CPU time, or is ended, while two others sleep. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static void *doze(void *unused) {
    for (;;)
        pause();
    return unused;
}

static void toil(void) {
    for (volatile int i = 0; i < 200000; i++)
        continue;
}

int main(int argc, char **argv) {
    pthread_t thread;
    for (int i = 0; i < 2; i++)
        pthread_create(&thread, NULL, doze, NULL);
    usleep(20000);
    for (clock_t end = atoi(argv[argc - 1]) * (CLOCKS_PER_SEC / 1000); clock() < end;)
        toil();
    exit(0);
}
