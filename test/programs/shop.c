/* A call tree with known counts and known least times, for the tests of the views. */
#include <pthread.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned sink;

static void nap(long milliseconds) {
    nanosleep(&(struct timespec){.tv_nsec = milliseconds * 1000000}, NULL);
}

static void lookup(void) {
    sink++;
}

static void fetch(long milliseconds) {
    nap(milliseconds);
}

static void handle(int request) {
    for (int i = 0; i < 3; i++)
        lookup();
    fetch(request == 7 ? 60 : 1);
}

static void audit(void) {
    lookup();
    nap(20);
}

static unsigned fib(unsigned n) {
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static int is_odd(int n);

static int is_even(int n) {
    return n == 0 || is_odd(n - 1);
}

static int is_odd(int n) {
    return n != 0 && is_even(n - 1);
}

static void *clerk(void *unused) {
    pthread_setname_np(pthread_self(), "clerk");
    audit();
    return unused;
}

static void courier(void) {
    nap(5);
}

/* With an argument, it also starts a thread and a process. */
int main(int argc, char **argv) {
    (void)argv;
    for (int request = 0; request < 10; request++)
        handle(request);
    audit();
    sink += fib(8) + is_even(9);
    if (argc > 1) {
        pthread_t thread;
        pthread_create(&thread, NULL, clerk, NULL);
        pthread_join(thread, NULL);
        if (fork() == 0)
            courier();
        else
            wait(NULL);
    }
    return 0;
}
