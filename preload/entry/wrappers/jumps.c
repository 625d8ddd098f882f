/* longjmp, context switches, vfork and pthread_exit. Those that save a context must be tail calls,
 * so that the context is their caller's and not one in a wrapper's frame that will be gone. */
#undef _FORTIFY_SOURCE /* it renames longjmp */
#include <pthread.h>
#include <setjmp.h>
#include <ucontext.h>

#include "entry/wrappers/jump_buffer.h"
#include "entry/wrappers/original.h"
#include "life/threads.h"
#include "locks/waits.h"
#include "record/frames.h"
#include "sampling/from_timer.h"
#include "stack/jumps.h"

_Noreturn void __longjmp_chk(jmp_buf buffer, int value);

WRAPS(_setjmp);
WRAPS(__sigsetjmp);
WRAPS(longjmp);
WRAPS(_longjmp);
WRAPS(siglongjmp);
WRAPS(__longjmp_chk);
WRAPS(getcontext);
WRAPS(setcontext);
WRAPS(swapcontext);
WRAPS(vfork);
WRAPS(pthread_exit);

/* A compiler makes no tail call to a function that it knows to return twice. */
#define HIDDEN_ORIGINAL(name)                                                                      \
    ({                                                                                             \
        typeof(&(name)) original = ORIGINAL(name);                                                 \
        __asm__("" : "+r"(original));                                                              \
        original;                                                                                  \
    })

static void announce_jump_point(uintptr_t sp) {
    Thread *thread = thread_if_recording(sp);
    if (thread)
        jumps_set_point(thread, sp);
}

WRAPPER int _setjmp(jmp_buf buffer) {
    announce_jump_point(CALLER_STACK_POINTER());
    return HIDDEN_ORIGINAL(_setjmp)(buffer);
}

WRAPPER int __sigsetjmp(jmp_buf buffer, int save_mask) {
    announce_jump_point(CALLER_STACK_POINTER());
    return HIDDEN_ORIGINAL(__sigsetjmp)(buffer, save_mask);
}

WRAPPER int getcontext(ucontext_t *context) {
    announce_jump_point(CALLER_STACK_POINTER());
    return HIDDEN_ORIGINAL(getcontext)(context);
}

static void announce_jump(const struct __jmp_buf_tag *buffer, uintptr_t sp) {
    Thread *thread = thread_if_recording(sp);
    uintptr_t target = thread ? jump_buffer_sp(buffer) : 0;
    if (!target)
        return;
    jumps_longjmp(thread, sp, target);
    from_timer_before_jump(thread, sp, target);
    if (thread->locker)
        waits_before_jump(thread->locker, sp, target);
}

#define LONGJMP_WRAPPER(name)                                                                      \
    WRAPPER void name(jmp_buf buffer, int value) {                                                 \
        announce_jump(buffer, CALLER_STACK_POINTER());                                             \
        ORIGINAL(name)(buffer, value);                                                             \
        __builtin_unreachable();                                                                   \
    }

LONGJMP_WRAPPER(longjmp)
LONGJMP_WRAPPER(_longjmp)
LONGJMP_WRAPPER(siglongjmp)
LONGJMP_WRAPPER(__longjmp_chk)

static void announce_switch(uintptr_t sp, const ucontext_t *saved, const ucontext_t *target) {
    Thread *thread = thread_if_recording(sp);
    if (!thread)
        return;
    jumps_switch(thread, (Departure){sp, saved},
                 (Departure){MACHINE_SP(target->uc_mcontext), target});
    from_timer_before_jump(thread, sp, MACHINE_SP(target->uc_mcontext));
}

WRAPPER int setcontext(const ucontext_t *target) {
    announce_switch(CALLER_STACK_POINTER(), NULL, target);
    return ORIGINAL(setcontext)(target);
}

WRAPPER int swapcontext(ucontext_t *saved, const ucontext_t *target) {
    announce_switch(CALLER_STACK_POINTER(), saved, target);
    return HIDDEN_ORIGINAL(swapcontext)(saved, target);
}

WRAPPER pid_t vfork(void) {
    Thread *thread = thread_if_recording(CALLER_STACK_POINTER());
    if (thread)
        thread_expect_vfork(thread);
    return ORIGINAL(vfork)();
}

WRAPPER void pthread_exit(void *result) {
    Thread *thread = thread_if_recording(CALLER_STACK_POINTER());
    if (thread)
        thread->repair.exit_depth = frames_depth(thread);
    ORIGINAL(pthread_exit)(result);
    __builtin_unreachable();
}
