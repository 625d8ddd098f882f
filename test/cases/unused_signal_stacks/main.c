#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { GUARD = 65536, LARGEST = 16384 };

#define UNTRACED __attribute__((no_instrument_function))

/* For several of the kernel's ticks, with hardly any stack. */
UNTRACED static void spin(void) {
    for (clock_t end = clock() + CLOCKS_PER_SEC / 40; clock() < end;)
        for (volatile int i = 0; i < 10000; i++)
            ;
}

static void work_with(stack_t stack) {
    stack_t found;
    if (sigaltstack(&stack, NULL) != 0)
        return; /* the kernel may want more */
    spin();
    sigaltstack(NULL, &found);
    if (found.ss_sp != stack.ss_sp || found.ss_size != stack.ss_size ||
        found.ss_flags != stack.ss_flags)
        printf("not the stack of %zu bytes\n", stack.ss_size);
}

int main(void) {
    stack_t first;
    sigaltstack(NULL, &first);
    printf("disabled %d\n", first.ss_flags == SS_DISABLE);

    char *guard = mmap(NULL, GUARD + LARGEST, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(guard + GUARD, LARGEST, PROT_READ | PROT_WRITE);
    for (size_t size = 2048; size <= LARGEST; size *= 2)
        work_with((stack_t){.ss_sp = guard + GUARD, .ss_size = size});
    work_with(first);

    struct sigaction set = {.sa_handler = SIG_IGN, .sa_flags = SA_ONSTACK}, found;
    sigaddset(&set.sa_mask, SIGUSR2);
    sigaction(SIGUSR1, &set, NULL);
    sigaction(SIGUSR1, NULL, &found);
    printf("same mask %d\n", memcmp(&set.sa_mask, &found.sa_mask, (NSIG - 1) / 8) == 0);
    return 0;
}
