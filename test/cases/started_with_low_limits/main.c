/* A tracer that reserves address space generously would take the room. */
#include <stdio.h>
#include <stdlib.h>

static volatile int total;

static void step(void) {
    total++;
}

int main(void) {
    for (int i = 0; i < 300000; i++)
        step();
    void *volatile memory = malloc(40 << 20);
    printf("allocated %d, steps %d\n", memory != NULL, total);
    return 0;
}
