#include "cpu_timer.h"

#include <signal.h>
#include <time.h>
#include <ucontext.h>

#include "section.h"

/* glibc keeps this signal for making setuid() reach every thread, and lets no program block it,
 * wait for it or handle it: so using it takes nothing from the program. glibc's handler ignores
 * timers. */
enum { TIMER_SIGNAL = 33, HAS_RESTORER = 0x04000000 };

typedef void (*Handler)(int number, siginfo_t *info, void *context);

/* What rt_sigaction takes. */
typedef struct {
    Handler handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
} KernelAction;

static CpuTimerFunc on_expiry;
static volatile Handler glibc_handler;

#ifdef __x86_64__
/* Unwinders know the end of a signal frame by these exact instructions. */
void cpu_timer_restorer(void);
__asm__(".pushsection .text\n nop\n cpu_timer_restorer: movq $15, %rax\n syscall\n .popsection");
#define RESTORER                                                                                   \
    .flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK | HAS_RESTORER, .restorer = cpu_timer_restorer
#else
#define RESTORER .flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK
#endif

static void handle_signal(int number, siginfo_t *info, void *context) {
    const mcontext_t *machine = &((const ucontext_t *)context)->uc_mcontext;
    if (info->si_code == SI_TIMER)
        on_expiry(MACHINE_PC(*machine), MACHINE_SP(*machine));
    else if (glibc_handler)
        glibc_handler(number, info, context);
}

void cpu_timer_reclaim_signal(void) {
    const KernelAction ours = {.handler = handle_signal, RESTORER, .mask = UINT64_MAX};
    KernelAction old = {0};
    if (!on_expiry || SYSTEM_CALL(rt_sigaction, TIMER_SIGNAL, NULL, &old, sizeof old.mask) != 0 ||
        old.handler == handle_signal)
        return;
    if (old.flags & SA_SIGINFO)
        glibc_handler = old.handler;
    SYSTEM_CALL(rt_sigaction, TIMER_SIGNAL, &ours, NULL, sizeof ours.mask);
}

int cpu_timer_start(uint64_t period_ns, CpuTimerFunc function) {
    on_expiry = function;
    cpu_timer_reclaim_signal();
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TIMER_SIGNAL};
    event._sigev_un._tid = (pid_t)SYSTEM_CALL(gettid);
    int timer = 0;
    if (SYSTEM_CALL(timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
        return 0;
    const struct timespec period = {(time_t)(period_ns / NS_PER_SECOND),
                                    (long)(period_ns % NS_PER_SECOND)};
    SYSTEM_CALL(timer_settime, timer, 0, (&(struct itimerspec){period, period}), NULL);
    return timer + 1;
}

void cpu_timer_stop(int handle) {
    SYSTEM_CALL(timer_delete, handle - 1);
}
