/* After confine(), a process that began as root could not open the trace again. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOBODY = 65534 };

static volatile int total;

static void step(void) {
    total++;
}

static int confine(void) {
    closefrom(3);
    umask(0777);
    return chdir("/") == 0 && (geteuid() != 0 || (setgid(NOBODY) == 0 && setuid(NOBODY) == 0));
}

static void *serve(void *arg) {
    for (int i = 0; i < 100000; i++)
        step();
    return arg;
}

int main(void) {
    pthread_t thread;
    int status;
    if (!confine())
        return 1;
    serve(NULL);
    pthread_create(&thread, NULL, serve, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0)
        _exit(serve(NULL) != NULL);
    wait(&status);
    printf("steps %d, child %d\n", total, status);
    return 0;
}
