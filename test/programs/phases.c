/* Two phases, each with a tiny function of its own that is called very often, below rare ones. */
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))

enum { ROUNDS = 10, CALLS = 300000, STEPS = 20 };

static volatile unsigned sink;

KEPT void first_leaf(void) {
    for (int i = 0; i < STEPS; i++)
        sink += 1;
}

KEPT void second_leaf(void) {
    for (int i = 0; i < STEPS; i++)
        sink += 2;
}

KEPT void between(void) {
    second_leaf();
    sink++;
}

KEPT void first_round(void) {
    for (int i = 0; i < CALLS; i++)
        first_leaf();
}

KEPT void second_round(void) {
    for (int i = 0; i < CALLS; i++)
        between();
}

int main(int count, char **arguments) {
    unsigned char before[16];
    memcpy(before, (void *)first_leaf, sizeof before);
    for (int i = 0; i < ROUNDS; i++)
        first_round();
    if (count > 1 && strcmp(arguments[1], "fork") == 0 && fork() > 0)
        return wait(NULL) < 0;
    for (int i = 0; i < ROUNDS; i++)
        second_round();
    printf("%u %s\n", sink,
           memcmp(before, (void *)first_leaf, sizeof before) ? "changed" : "unchanged");
    return 0;
}
