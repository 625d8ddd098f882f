/* Usage: thread_sources SOURCE. Spins for 100 ms in a thread from there, then for 100 ms in main().
 * Built with -DLIBRARY, it is a library whose constructor starts the thread. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

static volatile int is_done;

static inline __attribute__((always_inline)) void spin(void) {
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (volatile int i = 0; i < 200000; i++) {
        }
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000000000L + now.tv_nsec - start.tv_nsec < 100000000);
}

static __attribute__((noinline)) int in_thread(void *unused) {
    spin();
    is_done = 1;
    return unused != NULL;
}

#ifdef LIBRARY
__attribute__((constructor)) static void start_early(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, (void *(*)(void *))(void *)in_thread, NULL);
    pthread_join(thread, NULL);
}
#else
static __attribute__((noinline)) void afterwards(void) {
    spin();
}

static void on_timer(union sigval unused) {
    in_thread(unused.sival_ptr);
}

int main(int count, char **words) {
    static _Alignas(16) char stack[1 << 16];
    const char *source = words[count - 1];
    thrd_t thread;
    timer_t timer;
    if (strcmp(source, "thrd_create") == 0) {
        thrd_create(&thread, in_thread, NULL);
        thrd_join(thread, NULL);
    } else if (strcmp(source, "timer") == 0) {
        struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = on_timer};
        timer_create(CLOCK_MONOTONIC, &event, &timer);
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL);
    } else if (strcmp(source, "clone") == 0) {
        clone(in_thread, stack + sizeof stack, CLONE_VM | CLONE_SIGHAND | CLONE_THREAD, NULL);
    } else {
        is_done = 1;
    }
    while (!is_done)
        usleep(1000);
    afterwards();
}
#endif
