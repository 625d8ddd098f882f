/* The hook that the signal may have interrupted never finishes. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static volatile int total, last_steps;

static void step(void) {
    total++;
}

static void last_step(void) {
    last_steps++;
}

static void farewell(void) {
    for (int i = 0; i < 50000; i++)
        last_step();
    printf("farewell %d\n", last_steps);
}

static void on_alarm(int number) {
    exit(number == SIGALRM ? 3 : 1);
}

int main(void) {
    atexit(farewell);
    signal(SIGALRM, on_alarm);
    ualarm(2000, 0);
    for (;;)
        step();
}
