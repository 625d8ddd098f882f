/* Buffers fill up inside handlers that interrupted a hook. */
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { SIGNALS = 200, STEPS_EACH = 300 };

static const struct itimerspec soon = {.it_value = {.tv_nsec = 30000}};
static timer_t alarm_timer, tick_timer;
static volatile int total, alarm_steps, tick_steps;

static void step(void) {
    total++;
}

static void alarm_step(void) {
    alarm_steps++;
}

static void tick_step(void) {
    tick_steps++;
}

static void on_alarm(int number) {
    (void)number;
    for (int i = 0; i < STEPS_EACH; i++)
        alarm_step();
    if (alarm_steps < SIGNALS * STEPS_EACH)
        timer_settime(alarm_timer, 0, &soon, NULL);
}

static void on_tick(int number) {
    (void)number;
    for (int i = 0; i < STEPS_EACH; i++)
        tick_step();
    if (tick_steps < SIGNALS * STEPS_EACH)
        timer_settime(tick_timer, 0, &soon, NULL);
}

static void start(timer_t *timer, int number, void (*handler)(int)) {
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number};
    signal(number, handler);
    timer_create(CLOCK_MONOTONIC, &event, timer);
    timer_settime(*timer, 0, &soon, NULL);
}

int main(void) {
    start(&alarm_timer, SIGALRM, on_alarm);
    start(&tick_timer, SIGUSR1, on_tick);
    for (int i = 0; i < 300000; i++)
        step();
    while (alarm_steps + tick_steps < 2 * SIGNALS * STEPS_EACH)
        usleep(1000);
    printf("steps %d, alarms %d, ticks %d\n", total, alarm_steps / STEPS_EACH,
           tick_steps / STEPS_EACH);
    return 0;
}
