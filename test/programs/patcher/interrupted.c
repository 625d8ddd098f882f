/* Single-steps through patched calls, and in round N makes a call from the handler after the Nth
 * instruction, and another GAP instructions later. Prints the number of rounds, and of those
 * interruptions. */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <ucontext.h>

enum { TRAP_FLAG = 0x100 };

static volatile long steps_left, interruptions, sink;
static volatile bool is_inside;

__attribute__((noipa)) void intruder(void) {
    interruptions++;
}

__attribute__((noipa)) long last(long n) {
    return n * 3 + sink;
}

__attribute__((noipa)) long inner(long n) {
    return last(n + sink + 1);
}

__attribute__((noipa)) long outer(long n) {
    return inner(n) + 1;
}

/* A trap would not survive the slow path, which blocks signals. */
static void on_step(int number, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    bool blocks =
        *(unsigned short *)registers[REG_RIP] == 0x050f && registers[REG_RAX] == SYS_rt_sigprocmask;
    if (is_inside && !blocks && (--steps_left == GAP || steps_left == 0))
        intruder();
    if (blocks)
        steps_left = 0;
    if (!is_inside || steps_left == 0)
        registers[REG_EFL] &= ~TRAP_FLAG;
}

int main(void) {
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    long round = 0;
    do {
        steps_left = ++round + GAP;
        is_inside = true;
        __asm__ volatile("pushf; orq %0, (%%rsp); popf" : : "i"(TRAP_FLAG) : "memory", "cc");
        long result = outer(round);
        is_inside = false;
        if (result != (round + 1) * 3 + 1)
            return 1;
    } while (steps_left == 0 && round < 600);
    printf("%ld %ld\n", round, interruptions);
}
