/* Freestanding code bases bring their own. */
#include <stddef.h>
#include <stdio.h>

static volatile int total;

static void step(void) {
    total++;
}

void *memmove(void *to, const void *from, size_t size) {
    for (size_t i = 0; i < size; i++) {
        size_t at = to < from ? i : size - 1 - i;
        ((volatile char *)to)[at] = ((const char *)from)[at];
    }
    return to;
}

void *memcpy(void *to, const void *from, size_t size) {
    while (size--)
        ((volatile char *)to)[size] = ((const char *)from)[size];
    return to;
}

void *memset(void *to, int byte, size_t size) {
    while (size--)
        ((volatile char *)to)[size] = (char)byte;
    return to;
}

size_t strlen(const char *text) {
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

int strcmp(const char *left, const char *right) {
    for (; *left && *left == *right; left++)
        right++;
    return (unsigned char)*left - (unsigned char)*right;
}

int main(void) {
    char word[6];
    for (int i = 0; i < 100000; i++)
        step();
    printf("length %zu\n", strlen(memcpy(word, "hello", sizeof word)));
    return 0;
}
