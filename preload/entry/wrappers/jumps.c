/* longjmp, context switches, vfork and pthread_exit. Those that save a context must be tail calls,
 * so that the context is their caller's and not one in a wrapper's frame that will be gone. */
#undef _FORTIFY_SOURCE /* it renames longjmp */
#include <pthread.h>
#include <setjmp.h>
#include <ucontext.h>

#include "entry/wrappers/original.h"
#include "sampling/sampler.h"
#include "stack/repair.h"
#include "stack/stack.h"

_Noreturn void __longjmp_chk(jmp_buf buffer, int value);

WRAPS(_setjmp);
WRAPS(__sigsetjmp);
WRAPS(longjmp);
WRAPS(_longjmp);
WRAPS(siglongjmp);
WRAPS(__longjmp_chk);
WRAPS(setcontext);
WRAPS(swapcontext);
WRAPS(vfork);
WRAPS(pthread_exit);

/* glibc scrambles the saved stack pointer: an exclusive or with a secret, and on x86 a rotation. */
static uintptr_t scrambled_sp(const struct __jmp_buf_tag *buffer) {
#if defined(__x86_64__)
    uintptr_t word = (uintptr_t)buffer->__jmpbuf[6];
    return word >> 17 | word << 47;
#elif defined(__i386__)
    uintptr_t word = (uintptr_t)buffer->__jmpbuf[4];
    return word >> 9 | word << 23;
#else
    return (uintptr_t)buffer->__jmpbuf[13];
#endif
}

static __attribute__((noinline)) uintptr_t secret(void) {
#if defined(__x86_64__)
    uintptr_t guard;
    __asm__("mov %%fs:0x30, %0" : "=r"(guard));
    return guard;
#elif defined(__i386__)
    uintptr_t guard;
    __asm__("mov %%gs:0x18, %0" : "=r"(guard));
    return guard;
#else
    jmp_buf own;
    uintptr_t sp;
    _setjmp(own);
    __asm__ volatile("mov %0, sp" : "=r"(sp));
    return scrambled_sp(own) ^ sp;
#endif
}

/* A compiler makes no tail call to a function that it knows to return twice. */
#define HIDDEN_ORIGINAL(name)                                                                      \
    ({                                                                                             \
        typeof(&(name)) original = ORIGINAL(name);                                                 \
        __asm__("" : "+r"(original));                                                              \
        original;                                                                                  \
    })

static void announce_jump_point(uintptr_t sp) {
    Thread *thread = thread_for_jump(sp);
    if (thread)
        repair_setjmp(thread, sp);
}

EXPORTED int _setjmp(jmp_buf buffer) {
    announce_jump_point(CALLER_STACK_POINTER());
    return HIDDEN_ORIGINAL(_setjmp)(buffer);
}

EXPORTED int __sigsetjmp(jmp_buf buffer, int save_mask) {
    announce_jump_point(CALLER_STACK_POINTER());
    return HIDDEN_ORIGINAL(__sigsetjmp)(buffer, save_mask);
}

static void announce_jump(const struct __jmp_buf_tag *buffer, uintptr_t sp) {
    Thread *thread = thread_for_jump(sp);
    if (!thread)
        return;
    uintptr_t target = scrambled_sp(buffer) ^ secret();
    repair_longjmp(thread, sp, target);
    sampler_before_jump(thread, sp, target);
}

#define LONGJMP_WRAPPER(name)                                                                      \
    EXPORTED void name(jmp_buf buffer, int value) {                                                \
        announce_jump(buffer, CALLER_STACK_POINTER());                                             \
        ORIGINAL(name)(buffer, value);                                                             \
        __builtin_unreachable();                                                                   \
    }

LONGJMP_WRAPPER(longjmp)
LONGJMP_WRAPPER(_longjmp)
LONGJMP_WRAPPER(siglongjmp)
LONGJMP_WRAPPER(__longjmp_chk)

static void announce_switch(uintptr_t sp, const ucontext_t *target, bool saved) {
    Thread *thread = thread_for_jump(sp);
    if (!thread)
        return;
    repair_switch(thread, sp, MACHINE_SP(target->uc_mcontext), saved);
    sampler_before_jump(thread, sp, MACHINE_SP(target->uc_mcontext));
}

EXPORTED int setcontext(const ucontext_t *target) {
    announce_switch(CALLER_STACK_POINTER(), target, false);
    return ORIGINAL(setcontext)(target);
}

EXPORTED int swapcontext(ucontext_t *saved, const ucontext_t *target) {
    announce_switch(CALLER_STACK_POINTER(), target, true);
    return HIDDEN_ORIGINAL(swapcontext)(saved, target);
}

EXPORTED pid_t vfork(void) {
    Thread *thread = thread_for_jump(CALLER_STACK_POINTER());
    if (thread)
        thread_expect_vfork(thread);
    return ORIGINAL(vfork)();
}

EXPORTED void pthread_exit(void *result) {
    Thread *thread = thread_for_jump(CALLER_STACK_POINTER());
    if (thread)
        thread->exit_depth = stack_depth(thread);
    ORIGINAL(pthread_exit)(result);
    __builtin_unreachable();
}
