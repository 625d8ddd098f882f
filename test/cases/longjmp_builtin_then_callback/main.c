/* After the jump, the C library's frames reach below the abandoned ones before it calls back. */
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

static void *point[5];
static volatile int comparisons;

NOINLINE static void fail(void) {
    __builtin_longjmp(point, 1);
}

NOINLINE static void parse(void) {
    fail();
    comparisons = -1;
}

static int compare(const void *left, const void *right) {
    comparisons++;
    return *(const char *)left - *(const char *)right;
}

NOINLINE static void protect(void) {
    static char pair[2];
    if (!__builtin_setjmp(point))
        parse();
    qsort(pair, 2, 1, compare);
    __asm__ volatile("");
}

int main(void) {
    for (int i = 0; i < 20; i++)
        protect();
    printf("%d\n", comparisons);
    return 0;
}
