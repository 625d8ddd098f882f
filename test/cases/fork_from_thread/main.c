/* The spinners may be anywhere, the tracer's slow path included, when the fork comes. */
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static _Thread_local volatile int total;
static int children;

static void spin_step(void) {
    total++;
}

static void *spinner(void *arg) {
    for (int i = 0; i < 200000; i++)
        spin_step();
    return arg;
}

static void child_step(void) {
    total++;
}

static void child_work(void) {
    for (int i = 0; i < 100; i++)
        child_step();
}

static void run_child(void) {
    int status;
    if (fork() == 0) {
        child_work();
        _exit(total);
    }
    wait(&status);
    children += WEXITSTATUS(status) == 100;
}

static void *forker(void *arg) {
    for (int i = 0; i < 20; i++)
        run_child();
    return arg;
}

int main(void) {
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, i ? spinner : forker, NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    printf("children %d\n", children);
    return 0;
}
