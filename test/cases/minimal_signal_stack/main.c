/* The kernel's signal frame takes up to _SC_MINSIGSTKSZ bytes. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile int total;

static void step(void) {
    total++;
}

static void on_signal(int number) {
    (void)number;
    for (int i = 0; i < 100000; i++)
        step();
}

int main(void) {
    size_t page = getpagesize(), size = sysconf(_SC_MINSIGSTKSZ) + 3 * 1024;
    char *guard =
        mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    stack_t stack = {.ss_sp = guard + page, .ss_size = size};
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};
    mprotect(guard, page, PROT_NONE);
    sigaltstack(&stack, NULL);
    sigaction(SIGUSR1, &action, NULL);
    raise(SIGUSR1);
    printf("steps %d\n", total);
    return 0;
}
