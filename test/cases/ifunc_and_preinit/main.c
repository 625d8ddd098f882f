/* The resolver's own call is not checked: it comes before the C library has started. */
#include <stdio.h>

static int early;

static int twelve(void) {
    return 12;
}

__attribute__((used)) static int (*choose(void))(void) {
    return twelve;
}

int answer(void) __attribute__((ifunc("choose")));

static void earliest(void) {
    early++;
}

__attribute__((section(".preinit_array"), used)) static void (*const preinit)(void) = earliest;

int main(void) {
    printf("answer %d, early %d\n", answer(), early);
    return 0;
}
