/* Usage: two_acts CALLS. Makes that many calls, waits for the end of its input, and makes more. */
#include <stdio.h>
#include <stdlib.h>

static volatile long total;

static void early_step(void) {
    total++;
}

static void late_step(void) {
    total++;
}

static void first_act(long calls) {
    for (long i = 0; i < calls; i++)
        early_step();
}

static void interval(void) {
    puts("waiting");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
}

static void second_act(long calls) {
    for (long i = 0; i < calls; i++)
        late_step();
}

int main(int argc, char **argv) {
    long calls = argc > 1 ? atol(argv[1]) : 1;
    first_act(calls);
    interval();
    second_act(calls);
    return 0;
}
