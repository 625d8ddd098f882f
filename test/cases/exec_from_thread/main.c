/* Runs itself again with an argument, while the main thread waits in pthread_join. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static volatile int total;

static void step(void) {
    total++;
}

static void try_exec(const char *path) {
    execl(path, path, "again", (char *)NULL);
}

static void *replacer(void *path) {
    try_exec("./absent");
    for (int i = 0; i < 10; i++)
        step();
    try_exec(path);
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t thread;
    if (argc == 1) {
        pthread_create(&thread, NULL, replacer, argv[0]);
        return pthread_join(thread, NULL) + 1;
    }
    for (int i = 0; i < 7; i++)
        step();
    printf("second life, steps %d\n", total);
    return 0;
}
