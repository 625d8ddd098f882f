/* The calls made after the last jump show whether the tracer still works. */
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

#define NOINLINE __attribute__((noinline))

enum { STACK_SIZE = 128 * 1024 };

static const struct itimerval soon = {.it_value = {.tv_usec = 60}};
static sigjmp_buf deadline;
static volatile int timeouts, spins, total;

static void on_alarm(int number) {
    siglongjmp(deadline, number);
}

static void step(void) {
    spins++;
}

NOINLINE static void spin(void) {
    setitimer(ITIMER_REAL, &soon, NULL);
    for (;;)
        step();
}

static void timed_out(void) {
    timeouts++;
}

NOINLINE static void run_with_timeouts(char *handler_stack) {
    stack_t stack = {
        .ss_sp = handler_stack, .ss_size = STACK_SIZE, .ss_flags = handler_stack ? 0 : SS_DISABLE};
    sigaltstack(&stack, NULL);
    for (volatile int i = 0; i < 200; i++) {
        if (sigsetjmp(deadline, 1) == 0)
            spin();
        timed_out();
    }
}

static void late_step(void) {
    total++;
}

static void afterwards(void) {
    for (int i = 0; i < 1000; i++)
        late_step();
}

int main(void) {
    static char below[STACK_SIZE];
    char above[STACK_SIZE];
    struct sigaction action = {.sa_handler = on_alarm, .sa_flags = SA_ONSTACK};
    sigaction(SIGALRM, &action, NULL);
    run_with_timeouts(NULL);
    run_with_timeouts(below);
    run_with_timeouts(above);
    afterwards();
    printf("timeouts %d, steps %d\n", timeouts, total);
    return 0;
}
