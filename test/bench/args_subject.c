/* Calls one small function very often. */
#include <stdlib.h>

__attribute__((noipa)) long numbers(long a, int b, int c) {
    __asm__ volatile(".nops 8"); /* room for any tracer's patch */
    return a + b + c;
}

__attribute__((noipa)) long text(const char *key) {
    __asm__ volatile(".nops 8");
    return *key;
}

int main(int argc, char **argv) {
    char *key = argc > 2 ? calloc(1, 16) : NULL;
    for (long i = 0, count = atol(argv[1]); i < count; i++) {
        for (int digit = 0; key && digit < 8; digit++)
            key[digit] = (char)('a' + (i >> 4 * digit & 15));
        if (key)
            text(key);
        else
            numbers(i, (int)(i % 1000), 7);
    }
    free(key);
    return 0;
}
