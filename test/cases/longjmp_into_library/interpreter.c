/* Built without instrumentation. */
#include <setjmp.h>

static jmp_buf *catcher;

void raise_error(void) {
    longjmp(*catcher, 1);
}

void protected_call(void (*body)(void), void (*handler)(void)) {
    jmp_buf here;
    catcher = &here;
    if (setjmp(here) == 0)
        body();
    else
        handler();
}
