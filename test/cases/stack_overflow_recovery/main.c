/* A fault while the tracer has signals blocked would kill the program. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

static char handler_stack[128 * 1024];
static sigjmp_buf safe;
static volatile int overflows, depth, bottomless = 1;

static void on_fault(int number) {
    siglongjmp(safe, number);
}

NOINLINE static void sink(void) {
    if (bottomless)
        sink();
    depth++;
}

static void recovered(void) {
    overflows++;
}

static void *survivor(void *arg) {
    stack_t stack = {.ss_sp = handler_stack, .ss_size = sizeof handler_stack};
    sigaltstack(&stack, NULL);
    while (overflows < 30) {
        if (sigsetjmp(safe, 1) == 0)
            sink();
        recovered();
    }
    return arg;
}

int main(void) {
    struct sigaction action = {.sa_handler = on_fault, .sa_flags = SA_ONSTACK};
    pthread_attr_t attributes;
    pthread_t thread;
    sigaction(SIGSEGV, &action, NULL);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 * 1024);
    pthread_create(&thread, &attributes, survivor, NULL);
    pthread_join(thread, NULL);
    printf("overflows %d\n", overflows);
    return 0;
}
