/* setuid() waits for a signal to reach every thread, so it hangs if the jump left that blocked. */
#define _GNU_SOURCE
#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { GUARD = 65536, SIZE = 64 * 1024, SPARE = 768 };
enum { RETURN, JUMP_WITH_MASK, JUMP_WITHOUT_MASK, WAYS };
static volatile int way;
static sigjmp_buf back;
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

static void on_signal(int number) {
    spin_at_bottom();
    if (way != RETURN)
        siglongjmp(back, number);
}

static void *change_user(void *unused) {
    printf("setuid %d\n", setuid(getuid()));
    return unused;
}

int main(void) {
    char *guard = mmap(NULL, GUARD + SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bottom = guard + GUARD;
    mprotect(bottom, SIZE, PROT_READ | PROT_WRITE);
    sigaltstack(&(stack_t){.ss_sp = bottom, .ss_size = SIZE}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    for (way = 0; way < WAYS; way++)
        if (!sigsetjmp(back, way == JUMP_WITH_MASK))
            raise(SIGUSR1);

    pthread_t thread;
    pthread_create(&thread, NULL, change_user, NULL);
    pthread_join(thread, NULL);
    return 0;
}
