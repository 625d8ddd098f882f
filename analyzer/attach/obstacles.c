#include "attach/obstacles.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/file.h>
#include <sys/platform/x86.h>
#include <unistd.h>

#include "base/error.h"
#include "ftrace_attach.h"

#define RESTART "start it with ftrace-analyze --run --patch"

static long status_number(pid_t tid, const char *field) {
    g_autofree char *value = target_status(tid, field);
    return (long)g_ascii_strtoll(value, NULL, 10);
}

static bool check_tracer(pid_t pid, GError **error) {
    g_autoptr(GArray) threads = target_threads(pid);
    for (guint i = 0; i < threads->len; i++) {
        long tracer = status_number(g_array_index(threads, pid_t, i), "TracerPid");
        if (tracer && tracer != getpid())
            return fail(error,
                        "a debugger or tracer (pid %ld) is attached to process %d, and there "
                        "can be only one. Detach that first.",
                        tracer, pid);
    }
    return true;
}

bool obstacles_explain_refusal(pid_t pid, GError **error) {
    g_autofree char *yama = NULL;
    g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &yama, NULL, NULL);
    long owner = status_number(pid, "Uid");
    if (!check_tracer(pid, error))
        return false;
    if (yama && *yama == '3')
        return fail(error,
                    "Yama forbids all attaching until the next boot (kernel.yama.ptrace_scope "
                    "is 3). To trace the program, " RESTART ".");
    if (geteuid() == 0)
        return fail(error,
                    "even root may not attach to process %d here. A container needs "
                    "CAP_SYS_PTRACE (docker run --cap-add SYS_PTRACE), or attach from its host.",
                    pid);
    if (owner != (long)geteuid())
        return fail(error, "process %d belongs to another user (uid %ld). Run this with sudo.", pid,
                    owner);
    if (yama && *yama != '0')
        return fail(error,
                    "Yama does not let you attach to process %d (kernel.yama.ptrace_scope is "
                    "%c). Run this with sudo, or have that setting changed to 0.",
                    pid, *yama);
    return fail(error,
                "you may not attach to process %d: it has changed its user or its privileges, "
                "or has asked not to be debugged. Run this with sudo.",
                pid);
}

/* An analyzer that has just been killed may still be restoring the code. */
static bool take_turn(pid_t pid, GError **error) {
    enum { ATTEMPTS = 1000, INTERVAL_US = 5000 };
    g_autofree char *path = g_strdup_printf("/proc/%d", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    for (int i = 0; i < ATTEMPTS; i++, g_usleep(INTERVAL_US))
        if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return true;
    return fail(error,
                "another ftrace-analyze is attached to process %d. Wait for it, or watch its "
                "trace with --top --pid %d.",
                pid, pid);
}

static bool check_state(pid_t pid, bool ignores_seccomp, GError **error) {
    g_autofree char *state = target_status(pid, "State");
    g_autofree char *features = target_status(pid, "x86_Thread_features");
    if (*state == 'T')
        return fail(error, "process %d is stopped. Let it go on first: kill -CONT %d", pid, pid);
    if (strstr(features, "shstk"))
        return fail(error,
                    "process %d uses a shadow stack, under which no code can be patched. "
                    "Start it with GLIBC_TUNABLES=glibc.cpu.hwcaps=-SHSTK.",
                    pid);
    if (status_number(pid, "Seccomp") == 1)
        return fail(error,
                    "process %d is in seccomp's strict mode, in which recording would kill "
                    "it. Trace it without its sandbox.",
                    pid);
    g_autoptr(GArray) threads = target_threads(pid);
    long own_filters = status_number(getpid(), "Seccomp_filters");
    for (guint i = 0; !ignores_seccomp && i < threads->len; i++)
        if (status_number(g_array_index(threads, pid_t, i), "Seccomp_filters") > own_filters)
            return fail(
                error,
                "process %d has a seccomp filter, which might kill it for a system "
                "call of the shim's. If the filter only refuses calls, as Docker's does, add "
                "--despite-seccomp.",
                pid);
    return true;
}

typedef struct {
    bool is_native, is_go;
} Executable;

static Executable read_executable(pid_t pid) {
    g_autofree char *path = target_path(pid, "exe");
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    GElf_Ehdr file = {.e_machine = EM_X86_64};
    gelf_getehdr(elf, &file);
    Executable facts = {.is_native =
                            file.e_machine == EM_X86_64 && file.e_ident[EI_CLASS] != ELFCLASS32};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name = gelf_getshdr(section, &header)
                               ? elf_strptr(elf, file.e_shstrndx, header.sh_name)
                               : NULL;
        facts.is_go |= g_strcmp0(name, ".go.buildinfo") == 0;
    }
    elf_end(elf);
    close(fd);
    return facts;
}

static bool maps_file(const Target *target, const char *part) {
    for (guint i = 0; i < target->mappings->len; i++)
        if (strstr(g_array_index(target->mappings, Mapping, i).path, part))
            return true;
    return false;
}

static bool check_program(Target *target, GError **error) {
    enum { ATTEMPTS = 200, INTERVAL_US = 5000 };
    pid_t pid = target->pid;
    if (!target_refresh(target))
        return fail(error, "process %d has ended, or is a part of the kernel", pid);
    Executable executable = read_executable(pid);
    if (!executable.is_native || !CPU_FEATURE_PRESENT(OSXSAVE))
        return fail(error,
                    "--attach needs an x86-64 program and a processor with XSAVE. Build "
                    "process %d's with -finstrument-functions, and use --run.",
                    pid);
    if (executable.is_go)
        return fail(error,
                    "process %d is a Go program, whose stacks ftrace cannot follow. Use Go's "
                    "own profiler.",
                    pid);
    if (!target->loader_path && maps_file(target, "-musl"))
        return fail(error,
                    "process %d uses the musl C library, and the shim needs glibc. Build the "
                    "program against glibc.",
                    pid);
    if (!target->loader_path)
        return fail(
            error,
            "process %d has no glibc loader to load the shim with: it is linked "
            "statically, or against another C library. Link it dynamically against glibc, or "
            "build it with -finstrument-functions and libftrace.a.",
            pid);
    /* It may have only just started. */
    for (int i = 0; i < ATTEMPTS && !target_symbol(target, "_dl_find_object", true); i++) {
        g_usleep(INTERVAL_US);
        target_refresh(target);
    }
    if (!target_symbol(target, "_dl_find_object", true))
        return fail(error,
                    "process %d runs on a glibc older than 2.35, which the shim needs. Run the "
                    "program on a newer system.",
                    pid);
    if (maps_file(target, "libftrace.so") && !target_symbol(target, FT_ATTACH_ENTRY_NAME, false))
        return fail(error,
                    "process %d has another version's libftrace.so. Use that version's "
                    "analyzer, or " RESTART ".",
                    pid);
    return true;
}

bool obstacles_rule_out(Target *target, pid_t pid, bool ignores_seccomp, GError **error) {
    long group = status_number(pid, "Tgid");
    if (!group)
        return fail(error, "there is no process %d", pid);
    if (group != pid)
        return fail(error, "%d is a thread. Attach to its process: --attach %ld", pid, group);
    if (pid == getppid())
        return fail(error, "process %d is this analyzer", pid);
    if (!target_open(target, pid))
        return errno == ESRCH ? fail(error, "process %d has ended, or is a part of the kernel", pid)
                              : obstacles_explain_refusal(pid, error);
    return take_turn(pid, error) && check_tracer(pid, error) &&
           check_state(pid, ignores_seccomp, error) && check_program(target, error);
}
