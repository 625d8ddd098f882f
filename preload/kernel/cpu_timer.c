#include "kernel/cpu_timer.h"

#include <string.h>
#include <time.h>
#include <ucontext.h>

#include "base/late.h"
#include "base/section.h"
#include "kernel/allowance.h"

/* glibc keeps this signal for making setuid() reach every thread, and lets no program block it,
 * wait for it or handle it: so using it takes nothing from the program. glibc's handler ignores
 * timers. */
enum { TIMER_SIGNAL = 33, HAS_RESTORER = 0x04000000 };
#define TIMER_BIT (UINT64_C(1) << (TIMER_SIGNAL - 1))

typedef void (*Handler)(int number, siginfo_t *info, void *context);

/* What rt_sigaction takes. */
typedef struct {
    Handler handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
} KernelAction;

static CpuTimerFunc on_expiry;
static uint64_t handler_mask;
static LASTING volatile Handler glibc_handler;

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
    if (info->si_code == SI_TIMER && on_expiry) {
        if (section_signals() != handler_mask)
            cpu_timer_reclaim_signal();
        on_expiry(MACHINE_PC(*machine), MACHINE_SP(*machine), MACHINE_FP(*machine));
    } else if (info->si_code != SI_TIMER && glibc_handler) {
        glibc_handler(number, info, context);
    }
}

void cpu_timer_reclaim_signal(void) {
    KernelAction old = {0};
    if (!on_expiry || SYSTEM_CALL(rt_sigaction, TIMER_SIGNAL, NULL, &old, sizeof old.mask) != 0)
        return;
    const KernelAction ours = {.handler = handle_signal, RESTORER, .mask = section_signals()};
    if (old.handler == handle_signal && ours.mask == handler_mask)
        return;
    if (old.handler != handle_signal && (old.flags & SA_SIGINFO))
        glibc_handler = old.handler;
    handler_mask = ours.mask;
    SYSTEM_CALL(rt_sigaction, TIMER_SIGNAL, &ours, NULL, sizeof ours.mask);
}

/* Those that were installed before the shim had read its settings. */
static void shield_earlier_handlers(void) {
    for (int number = 1; number < NSIG; number++) {
        KernelAction action = {0};
        SYSTEM_CALL(rt_sigaction, number, NULL, &action, sizeof action.mask);
        action.mask |= TIMER_BIT;
        if (action.flags & SA_ONSTACK)
            SYSTEM_CALL(rt_sigaction, number, &action, NULL, sizeof action.mask);
    }
}

CpuTimer cpu_timer_create(uint64_t period_ns, CpuTimerFunc function) {
    /* A C library that leaves the signal to programs starts their real-time ones at or below it. */
    if (SIGRTMIN <= TIMER_SIGNAL || !allowance_take(ALLOWANCE_TIMERS, 0))
        return (CpuTimer){0};
    if (!on_expiry)
        shield_earlier_handlers();
    on_expiry = function;
    cpu_timer_reclaim_signal();
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TIMER_SIGNAL};
    event._sigev_un._tid = (pid_t)SYSTEM_CALL(gettid);
    CpuTimer timer = {0};
    if (SYSTEM_CALL(timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer.id) == 0)
        timer.period_ns = period_ns;
    else
        allowance_give_back(ALLOWANCE_TIMERS);
    return timer;
}

static struct timespec span_of(uint64_t ns) {
    return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

void cpu_timer_restart(CpuTimer timer, uint64_t delay_ns) {
    const struct itimerspec times = {span_of(timer.period_ns), span_of(delay_ns)};
    SYSTEM_CALL(timer_settime, timer.id, 0, &times, NULL);
    siginfo_t info = {0};
    while (system_take_signal(TIMER_SIGNAL, &info))
        if (info.si_code != SI_TIMER && glibc_handler)
            glibc_handler(TIMER_SIGNAL, &info, NULL);
}

void cpu_timer_delete(CpuTimer timer) {
    SYSTEM_CALL(timer_delete, timer.id);
    allowance_give_back(ALLOWANCE_TIMERS);
}

void cpu_timer_mask(sigset_t *mask, bool blocked) {
    uint64_t bits;
    memcpy(&bits, mask, sizeof bits);
    bits = blocked ? bits | TIMER_BIT : bits & ~TIMER_BIT;
    memcpy(mask, &bits, sizeof bits);
}

void cpu_timer_unblock(void) {
    section_unblock(TIMER_BIT);
}
