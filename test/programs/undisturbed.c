/* Fails if sampling interrupts a wait, or touches the program's signals, mask or timers. */
#define _GNU_SOURCE
#include <assert.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <time.h>

static volatile sig_atomic_t received[NSIG];

static void count(int signal) {
    received[signal]++;
}

static void compute(void) {
    for (volatile int i = 0; i < 500000; i++)
        continue;
}

static void *wait_and_compute(void *unused) {
    int epoll = epoll_create1(0);
    for (int round = 0; round < 40; round++) {
        compute();
        assert(nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL) == 0);
        compute();
        assert(poll(NULL, 0, 1) == 0);
        compute();
        assert(epoll_wait(epoll, &(struct epoll_event){0}, 1, 1) == 0);
    }
    return unused;
}

static void await_own_timer(int timer, int signal) {
    setitimer(timer, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
    while (!received[signal])
        compute();
}

int main(void) {
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction before;
        if (sigaction(signal, &(struct sigaction){.sa_handler = count}, &before) == 0)
            assert(before.sa_handler == SIG_DFL || before.sa_handler == SIG_IGN);
    }
    pthread_t thread;
    pthread_create(&thread, NULL, wait_and_compute, NULL);
    wait_and_compute(NULL);
    pthread_join(thread, NULL);

    await_own_timer(ITIMER_PROF, SIGPROF);
    await_own_timer(ITIMER_VIRTUAL, SIGVTALRM);
    await_own_timer(ITIMER_REAL, SIGALRM);
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    assert(sigisemptyset(&blocked));
    for (int signal = 1; signal < NSIG; signal++)
        assert(received[signal] == (signal == SIGPROF || signal == SIGVTALRM || signal == SIGALRM));
}
