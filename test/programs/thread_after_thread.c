/* Usage: thread_after_thread THREADS. Each ends before the next begins, as in a simple server. */
#include <pthread.h>
#include <stdlib.h>

static void *serve(void *request) {
    return request;
}

int main(int argc, char **argv) {
    for (int left = argc > 1 ? atoi(argv[1]) : 1; left > 0; left--) {
        pthread_t thread;
        pthread_create(&thread, NULL, serve, NULL);
        pthread_join(thread, NULL);
    }
    return 0;
}
