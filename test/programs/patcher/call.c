/* Loads a library and prints f(0), f(1) and f(5). With a second argument, it repeats each call,
 * stops after every instruction, unwinds, and prints where that did not lead back to main. */
#include <dlfcn.h>
#include <ftrace.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <ucontext.h>
#include <unwind.h>

enum { TRAP_FLAG = 0x100, SYSCALL = 0x050f };

static volatile bool is_inside;
static uintptr_t own_return, own_cfa;
static long steps;

/* Finds the frame of call()'s caller. The stack pointer must be right too, to get there. */
static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *is_found) {
    if (_Unwind_GetIP(context) == own_return && _Unwind_GetCFA(context) == own_cfa)
        *(bool *)is_found = true;
    return _URC_NO_REASON;
}

static void on_step(int number, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    bool is_found = false;
    /* The shim may block signals for some rare work, which a trap would not survive. */
    bool is_at_system_call = *(const uint16_t *)registers[REG_RIP] == SYSCALL;
    if (!is_inside || (steps && is_at_system_call)) {
        registers[REG_EFL] &= ~TRAP_FLAG;
        return;
    }
    steps++;
    _Unwind_Backtrace(visit, &is_found);
    if (!is_found)
        printf("lost at %llx\n", registers[REG_RIP]);
}

static void start_stepping(int number, siginfo_t *info, void *context) {
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
}

__attribute__((noipa)) static long call(long (*function)(long), long argument, bool is_stepped) {
    own_return = (uintptr_t)__builtin_return_address(0);
    own_cfa = (uintptr_t)__builtin_dwarf_cfa();
    is_inside = true;
    if (is_stepped)
        raise(SIGUSR1);
    long result = function(argument);
    is_inside = false;
    return result;
}

int main(int count, char **arguments) {
    ftrace_mark("start"); /* so that there is a trace, even without a patched call */
    long (*function)(long) = dlsym(dlopen(arguments[1], RTLD_NOW), "f");
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = start_stepping, .sa_flags = SA_SIGINFO},
              NULL);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    static const long inputs[] = {0, 1, 5};
    for (int i = 0; i < 3; i++) {
        /* The first call makes the stubs, so the second can be stepped to its end. */
        long result = call(function, inputs[i], false);
        steps = 0;
        if (count > 2 && (call(function, inputs[i], true) != result || !steps))
            return 1;
        printf("%ld\n", result);
    }
}
