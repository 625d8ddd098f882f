/* Cooks until its stdin ends or it has made the given number of meals, while a second thread hangs.
 * It prints its own count of chop() calls at the end. */
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { CHOPS_PER_MEAL = 50, STIRS = 200000 };

static pthread_mutex_t oven = PTHREAD_MUTEX_INITIALIZER;
static volatile unsigned long chops, pot;

static void chop(void) {
    chops++;
}

static void simmer(void) {
    for (int i = 0; i < STIRS; i++)
        pot++;
    usleep(2000);
}

static void cook_meal(void) {
    for (int i = 0; i < CHOPS_PER_MEAL; i++)
        chop();
    simmer();
}

static void wait_for_oven(void) {
    pthread_mutex_lock(&oven);
}

static void *bake(void *unused) {
    wait_for_oven();
    return unused;
}

int main(int argc, char **argv) {
    long meals = argc > 1 ? atol(argv[1]) : -1;
    pthread_t baker;
    pthread_mutex_lock(&oven);
    pthread_create(&baker, NULL, bake, NULL);
    pthread_setname_np(baker, "baker");
    puts("kitchen is open");
    fflush(stdout);
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    while (meals < 0 ? poll(&input, 1, 0) == 0 : meals-- > 0)
        cook_meal();
    pthread_mutex_unlock(&oven);
    pthread_join(baker, NULL);
    printf("%lu chops\n", chops);
    return argc > 2 ? atoi(argv[2]) : 0;
}
