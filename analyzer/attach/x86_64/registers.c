#include "attach/x86_64/registers.h"

#include <errno.h>
#include <linux/futex.h>
#include <linux/rseq.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "attach/tracee.h"
#include "attach/x86_64/frame.h"

enum { SYSCALL_SIZE = 2 };

/* These fail after any stop, even with no handler to run, and have then done nothing. Those on
 * sockets do so only if the socket has a timeout. */
static bool fails_after_stop(uint64_t number) {
    static const uint64_t calls[] = {
        SYS_epoll_wait, SYS_epoll_pwait,  SYS_epoll_pwait2,   SYS_rt_sigtimedwait, SYS_semop,
        SYS_semtimedop, SYS_io_getevents, SYS_io_uring_enter, SYS_accept,          SYS_accept4,
        SYS_connect,    SYS_recvfrom,     SYS_recvmsg,        SYS_recvmmsg,        SYS_sendto,
        SYS_sendmsg,    SYS_sendmmsg,     SYS_read,           SYS_readv,           SYS_write,
        SYS_writev,     SYS_sendfile,     SYS_splice,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        if (calls[i] == number)
            return true;
    return false;
}

/* The kernel would abort a restartable sequence as the thread goes on, but not once it has run
 * elsewhere meanwhile. */
static void abort_sequence(Tracee *tracee) {
    struct __ptrace_rseq_configuration area = {0};
    struct rseq_cs sequence;
    uint64_t address = 0;
    if (ptrace(PTRACE_GET_RSEQ_CONFIGURATION, tracee->tid, sizeof area, &area) > 0 &&
        area.rseq_abi_pointer &&
        target_read(tracee->target, area.rseq_abi_pointer + offsetof(struct rseq, rseq_cs),
                    &address, sizeof address) &&
        address && target_read(tracee->target, address, &sequence, sizeof sequence) &&
        tracee->registers.rip - sequence.start_ip < sequence.post_commit_offset)
        tracee_move(tracee, sequence.abort_ip);
}

bool tracee_restart_call(Tracee *tracee) {
    struct user_regs_struct *registers = &tracee->registers;
    if (ptrace(PTRACE_GETREGS, tracee->tid, NULL, registers) != 0)
        return false;
    if ((int64_t)registers->rax == -EINTR && fails_after_stop(registers->orig_rax)) {
        registers->rax = (uint64_t)-RESTART_UNLESS_HANDLED;
        ptrace(PTRACE_SETREGS, tracee->tid, NULL, registers);
    }
    return true;
}

bool tracee_settle(Tracee *tracee) {
    if (!tracee_restart_call(tracee))
        return false;
    abort_sequence(tracee);
    return true;
}

uint64_t tracee_pc(const Tracee *tracee) {
    return tracee->registers.rip;
}

uint64_t tracee_sp(const Tracee *tracee) {
    return tracee->registers.rsp;
}

uint64_t tracee_fp(const Tracee *tracee) {
    return tracee->registers.rbp;
}

bool tracee_is_waiting(const Tracee *tracee) {
    uint64_t code = -tracee->registers.rax;
    return (int64_t)tracee->registers.orig_rax >= 0 && code >= RESTART_FIRST &&
           (code <= RESTART_UNLESS_HANDLED || code == RESTART_WITH_TIME_LEFT);
}

bool tracee_fears_signals(const Tracee *tracee) {
    return tracee_is_waiting(tracee) && fails_after_stop(tracee->registers.orig_rax);
}

/* Conditions, semaphores and joins wait in another way, or for a time. */
bool tracee_may_await_libc_lock(const Tracee *tracee) {
    const struct user_regs_struct *registers = &tracee->registers;
    return registers->orig_rax == SYS_futex &&
           ((int)registers->rsi & FUTEX_CMD_MASK) == FUTEX_WAIT && !registers->r10;
}

uint64_t tracee_next_pc(const Tracee *tracee) {
    return tracee->registers.rip - (tracee_is_waiting(tracee) ? SYSCALL_SIZE : 0);
}

bool tracee_move(Tracee *tracee, uint64_t next_pc) {
    tracee->registers.rip += next_pc - tracee_next_pc(tracee);
    return tracee->frame ? target_write(tracee->target, tracee->frame + offsetof(StubFrame, pc),
                                        &next_pc, sizeof next_pc)
                         : ptrace(PTRACE_SETREGS, tracee->tid, NULL, &tracee->registers) == 0;
}

/* The kernel's frame is a return address and then the start of a ucontext_t. */
static bool is_signal_frame(const Target *target, const ucontext_t *context, uint64_t address) {
    enum { USER_CODE = 0x33, ALL_FLAGS = 7, FARTHEST_VECTORS = 1024 };
    const mcontext_t *machine = &context->uc_mcontext;
    return (uint16_t)machine->gregs[REG_CSGSFS] == USER_CODE && context->uc_flags <= ALL_FLAGS &&
           !context->uc_link && (uint64_t)machine->fpregs - address < FARTHEST_VECTORS &&
           target_mapping_at(target, (uint64_t)machine->gregs[REG_RIP]);
}

static void search_stack(const Target *target, uint64_t sp, int stacks_left, GArray *pcs) {
    enum { MOST_SEARCHED = 1 << 20, ALIGNMENT = 16 };
    const Mapping *stack = target_mapping_at(target, sp);
    sp &= -(uint64_t)ALIGNMENT;
    size_t size = MIN(stack ? stack->end - sp : PAGE_BYTES - sp % PAGE_BYTES, MOST_SEARCHED);
    g_autofree char *bytes = g_malloc0(size + sizeof(ucontext_t));
    target_read(target, sp, bytes, size);
    for (size_t at = 0; at < size; at += ALIGNMENT) {
        const ucontext_t *context = (const ucontext_t *)(bytes + at);
        if (!is_signal_frame(target, context, sp + at))
            continue;
        g_array_append_val(pcs, context->uc_mcontext.gregs[REG_RIP]);
        uint64_t outer = (uint64_t)context->uc_mcontext.gregs[REG_RSP];
        if (stacks_left > 0 && outer - sp >= size)
            search_stack(target, outer, stacks_left - 1, pcs);
    }
}

void tracee_find_interruptions(const Tracee *tracee, GArray *pcs) {
    search_stack(tracee->target, tracee->registers.rsp, 2, pcs);
}
