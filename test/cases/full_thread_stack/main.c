#define _GNU_SOURCE
#include <alloca.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>

enum { GUARD = 65536, SIZE = 256 * 1024, SPARE = 768 };
static char *bottom;

#define UNTRACED __attribute__((no_instrument_function))

/* For several of the kernel's ticks, with hardly any stack. */
UNTRACED static void spin(void) {
    for (clock_t end = clock() + CLOCKS_PER_SEC / 40; clock() < end;)
        for (volatile int i = 0; i < 10000; i++)
            ;
}

UNTRACED __attribute__((noinline)) static void spin_at_bottom(void) {
    volatile char *used = alloca((char *)__builtin_frame_address(0) - bottom - SPARE);
    used[0] = 0;
    spin();
}

static void *worker(void *unused) {
    spin_at_bottom();
    return unused;
}

static void coroutine(void) {
    spin_at_bottom();
}

int main(void) {
    char *guard = mmap(NULL, GUARD + SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bottom = guard + GUARD;
    mprotect(bottom, SIZE, PROT_READ | PROT_WRITE);

    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, bottom, SIZE);
    if (pthread_create(&thread, &attributes, worker, NULL) != 0)
        return 1;
    pthread_join(thread, NULL);

    ucontext_t home, away;
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = bottom, .ss_size = SIZE};
    away.uc_link = &home;
    makecontext(&away, coroutine, 0);
    swapcontext(&home, &away);
    puts("done");
    return 0;
}
