/* The handler's stack pointer is below those of the frames that the jump left. */
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

void protected_call(void (*body)(void), void (*handler)(void));
void raise_error(void);

static volatile int errors, finished;

NOINLINE static void builtin(void) {
    raise_error();
}

static void script(void) {
    builtin();
}

static void on_error(void) {
    volatile char message[8192];
    message[0] = 1;
    errors += message[0];
}

NOINLINE static void finish(void) {
    finished++;
}

NOINLINE static void run_script(void) {
    protected_call(script, on_error);
    finish();
}

int main(void) {
    for (int i = 0; i < 5; i++)
        run_script();
    printf("errors %d\n", errors);
    return 0;
}
