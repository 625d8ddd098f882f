#include "attach/session.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "attach/x86_64/frame.h"
#include "attach/x86_64/registers.h"
#include "ftrace_attach.h"

enum { CALL_SECONDS = 60, SCRATCH_SIZE = 32768 };

#define FIELD(session, name) ((session)->tracee.frame + offsetof(StubFrame, name))

/* ---- The stub's place ---- */

/* The end of the page in which a module's code ends, if the stub fits between the two. */
static uint64_t find_room(const Target *target, const LoadedModule *module, size_t size) {
    Elf64_Ehdr file;
    Elf64_Phdr header;
    if (!target_read(target, module->header->begin, &file, sizeof file))
        return 0;
    for (size_t i = 0; i < file.e_phnum; i++) {
        if (!target_read(target, module->header->begin + file.e_phoff + i * sizeof header, &header,
                         sizeof header))
            return 0;
        uint64_t end = module->bias + header.p_vaddr + header.p_memsz, room = -end % PAGE_BYTES;
        const Mapping *mapping = target_mapping_at(target, end);
        if (header.p_type == PT_LOAD && header.p_flags == (PF_R | PF_X) && room >= size &&
            mapping && mapping->is_code)
            return end + room - size;
    }
    return 0;
}

/* The modules up to the loader came with the program, and are never unloaded. */
uint64_t session_place_stub(const Target *target) {
    size_t size = (size_t)(stub_end - stub_start);
    for (guint i = 0; i < target->modules->len; i++) {
        const LoadedModule *module = &g_array_index(target->modules, LoadedModule, i);
        uint64_t place = module->header->path[0] == '/' ? find_room(target, module, size) : 0;
        if (place)
            return target_write(target, place, stub_start, size) ? place : 0;
        if (g_strcmp0(module->header->path, target->loader_path) == 0)
            break;
    }
    return 0;
}

/* ---- Running ---- */

typedef enum { REACHED_ASKING, REACHED_END, REACHED_SIGNAL, REACHED_NOTHING } Reached;

/* A signal that the stub has not yet blocked is the program's, and must interrupt its call. */
static Reached run(Session *session, int *signal_number) {
    Tracee *tracee = &session->tracee;
    for (int status = 0, passed = 0; !session->is_broken;) {
        ptrace(PTRACE_SYSCALL, tracee->tid, NULL, passed);
        session->is_broken = tracee_wait(tracee, CALL_SECONDS, &status) != TRACEE_STOPPED;
        passed = tracee_signal(tracee, status);
        if (session->is_broken)
            break;
        if (passed && signal_number && passed != SIGSTOP) {
            *signal_number = passed;
            return REACHED_SIGNAL;
        }
        struct __ptrace_syscall_info call = {0};
        if (status != SYSCALL_STOP ||
            ptrace(PTRACE_GET_SYSCALL_INFO, tracee->tid, sizeof call, &call) < 0)
            continue;
        const uint8_t *place = stub_start + (call.instruction_pointer - session->stub);
        bool is_entry = call.op == PTRACE_SYSCALL_INFO_ENTRY;
        if (is_entry ? place == stub_after_asking : place == stub_after_unblocking)
            return is_entry ? REACHED_ASKING : REACHED_END;
        if (is_entry && call.entry.nr == SYS_getpid && call.entry.args[0] == FT_ATTACH_PAUSE &&
            session->on_pause)
            session->on_pause(session, (const uint64_t *)&call.entry.args[1]);
    }
    return REACHED_NOTHING;
}

/* With these registers, the kernel restarts the call or fails it as it would have. */
static void hand_back(Session *session, int signal_number) {
    Tracee *tracee = &session->tracee;
    ptrace(PTRACE_SETREGS, tracee->tid, NULL, &tracee->registers);
    tracee_release_with(tracee, signal_number);
}

static StubFrame frame_for(const Tracee *tracee) {
    const struct user_regs_struct *own = &tracee->registers;
    StubFrame frame = {
        .all_signals = UINT64_MAX,
        .rax = own->rax,
        .rbx = own->rbx,
        .rcx = own->rcx,
        .rdx = own->rdx,
        .rsi = own->rsi,
        .rdi = own->rdi,
        .rbp = own->rbp,
        .r8 = own->r8,
        .r9 = own->r9,
        .r10 = own->r10,
        .r11 = own->r11,
        .r12 = own->r12,
        .r13 = own->r13,
        .r14 = own->r14,
        .r15 = own->r15,
        .flags = own->eflags,
        .pc = tracee_next_pc(tracee),
    };
    if (tracee_is_waiting(tracee))
        frame.rax = -own->rax == RESTART_WITH_TIME_LEFT ? SYS_restart_syscall : own->orig_rax;
    memset(frame.received, -1, sizeof frame.received);
    memset(frame.sockets, -1, sizeof frame.sockets);
    return frame;
}

bool session_begin(Session *session) {
    Tracee *tracee = &session->tracee;
    StubFrame frame = frame_for(tracee);
    struct user_regs_struct start = tracee->registers;
    start.rsp -= RED_ZONE + sizeof frame;
    start.rip = session->stub;
    start.orig_rax = UINT64_MAX; /* nothing to restart */
    /* Unlike a write to /proc/PID/mem, this respects a stack's guard page. */
    struct iovec ours = {&frame, sizeof frame}, theirs = {(void *)start.rsp, sizeof frame};
    if (!target_read(tracee->target, session->stub, &(char){0}, 1) ||
        process_vm_writev(tracee->tid, &ours, 1, &theirs, 1, 0) != sizeof frame ||
        ptrace(PTRACE_SETREGS, tracee->tid, NULL, &start) != 0) {
        tracee_release(tracee);
        return false;
    }
    tracee->frame = start.rsp;
    int signal_number = 0;
    Reached reached = run(session, &signal_number);
    if (reached == REACHED_SIGNAL || reached == REACHED_END)
        hand_back(session, signal_number);
    if (reached != REACHED_ASKING)
        return false;
    target_read(tracee->target, FIELD(session, memory), &session->scratch, sizeof session->scratch);
    session->scratch_end = session->scratch + SCRATCH_SIZE;
    return true;
}

void session_end(Session *session) {
    if (run(session, NULL) == REACHED_END)
        hand_back(session, 0);
}

/* The function is written last, so that no call is made with half of its arguments. */
uint64_t session_call(Session *session, uint64_t function, uint64_t a, uint64_t b, uint64_t c,
                      uint64_t d) {
    const Target *target = session->tracee.target;
    uint64_t arguments[] = {a, b, c, d}, result = UINT64_MAX;
    if (function && !session->is_broken &&
        target_write(target, FIELD(session, arguments), arguments, sizeof arguments) &&
        target_write(target, FIELD(session, function), &function, sizeof function) &&
        run(session, NULL) == REACHED_ASKING)
        target_read(target, FIELD(session, result), &result, sizeof result);
    return result;
}

uint64_t session_copy(Session *session, const void *data, size_t size) {
    uint64_t address = session->scratch;
    g_assert(size <= session->scratch_end - address);
    target_write(session->tracee.target, address, data, size);
    session->scratch += (size + sizeof address - 1) & -sizeof address;
    return address;
}

static uint64_t call_libc(Session *session, const char *name, uint64_t a, uint64_t b, uint64_t c,
                          uint64_t d) {
    return session_call(session, target_symbol(session->tracee.target, name, true), a, b, c, d);
}

void session_keep_errno(Session *session) {
    const Target *target = session->tracee.target;
    uint64_t address = call_libc(session, "__errno_location", 0, 0, 0, 0);
    int value;
    if (target_read(target, address, &value, sizeof value) &&
        target_write(target, FIELD(session, errno_value), &value, sizeof value))
        target_write(target, FIELD(session, errno_address), &address, sizeof address);
}

/* ---- Descriptors ---- */

static bool send_descriptors(const Target *target, int their_socket, const int *descriptors,
                             size_t count) {
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof(((StubFrame *)NULL)->received))];
    } control = {.header = {CMSG_LEN(count * sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), descriptors, count * sizeof(int));
    struct msghdr message = {.msg_control = &control,
                             .msg_controllen = CMSG_SPACE(count * sizeof(int))};
    int process = (int)syscall(SYS_pidfd_open, target->pid, 0);
    int socket = process < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, process, their_socket, 0);
    bool is_sent = socket >= 0 && sendmsg(socket, &message, MSG_NOSIGNAL) == 0;
    int reason = errno;
    close(socket);
    close(process);
    errno = reason;
    return is_sent;
}

/* By syscall(), since recvmsg() would act on a cancellation. */
bool session_pass(Session *session, int *descriptors, size_t count) {
    const Target *target = session->tracee.target;
    int sockets[2] = {-1, -1};
    call_libc(session, "socketpair", AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0,
              FIELD(session, sockets));
    errno = EMFILE;
    if (!target_read(target, FIELD(session, sockets), sockets, sizeof sockets) || sockets[0] < 0 ||
        !send_descriptors(target, sockets[0], descriptors, count))
        return false;
    struct msghdr message = {.msg_control = (void *)FIELD(session, message_header),
                             .msg_controllen = CMSG_LEN(count * sizeof(int))};
    call_libc(session, "syscall", SYS_recvmsg, (uint64_t)sockets[1],
              session_copy(session, &message, sizeof message), MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    errno = EMFILE;
    return target_read(target, FIELD(session, received), descriptors, count * sizeof(int)) &&
           descriptors[count - 1] >= 0;
}
