/* The seventh level jumps back to the third, which then returns as usual. */
#include <setjmp.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

static jmp_buf third_level;
static volatile int landings, surfaced;

NOINLINE static void landed(void) {
    landings++;
}

NOINLINE static void surface(void) {
    surfaced++;
}

NOINLINE static void dive(int level) {
    if (level == 7)
        longjmp(third_level, 1);
    if (level != 3)
        dive(level + 1);
    else if (setjmp(third_level) == 0)
        dive(level + 1);
    else
        landed();
    surface();
}

int main(void) {
    for (int i = 0; i < 10; i++)
        dive(1);
    printf("landings %d\n", landings);
    return 0;
}
