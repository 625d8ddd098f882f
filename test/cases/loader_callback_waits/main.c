/* Unwinders and profilers hold this lock; a tracer must find modules without it. */
#define _GNU_SOURCE
#include <link.h>
#include <pthread.h>
#include <stdio.h>

int plugin_run(void);

static void *helper(void *answer) {
    *(int *)answer = plugin_run();
    return NULL;
}

static int on_module(struct dl_phdr_info *module, size_t size, void *answer) {
    pthread_t thread;
    pthread_create(&thread, NULL, helper, answer);
    pthread_join(thread, NULL);
    return module && size;
}

int main(void) {
    int answer = 0;
    dl_iterate_phdr(on_module, &answer);
    printf("answer %d\n", answer);
    return 0;
}
