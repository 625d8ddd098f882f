/* Does all its work while it is being loaded and unloaded. */
#include <pthread.h>
#include <stdio.h>

static void *helper(void *message) {
    return message;
}

__attribute__((constructor)) static void plugin_start(void) {
    pthread_t thread;
    void *message;
    pthread_create(&thread, NULL, helper, "opened");
    pthread_join(thread, &message);
    puts(message);
}

__attribute__((destructor)) static void plugin_stop(void) {
    puts("closed");
}
