/* The kernel, reached directly. The shim runs under the program's own locks, in signal handlers and
 * with cancellations pending, and a program may define its own write(), syscall() or malloc(): so
 * it uses no allocator, no stdio and no cancellation point. Functions return -errno on failure. */
#ifndef PRELOAD_SYSTEM_H
#define PRELOAD_SYSTEM_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <unistd.h>

#if !defined(__x86_64__) && !defined(__i386__) && !defined(__aarch64__)
#error "libftrace supports x86-64, i386 and aarch64"
#endif

#define EXPORTED __attribute__((visibility("default")))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#ifdef __clang__
#define OPAQUE __attribute__((noinline))
#else
#define OPAQUE __attribute__((noipa)) /* is called just as it is declared */
#endif
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])

/* The caller's stack pointer, as it was just before it called the current function. */
#define CALLER_STACK_POINTER() ((uintptr_t)__builtin_dwarf_cfa())

/* Of an mcontext_t. */
#if defined(__x86_64__)
#define MACHINE_PC(machine) ((uintptr_t)(machine).gregs[REG_RIP])
#define MACHINE_SP(machine) ((uintptr_t)(machine).gregs[REG_RSP])
#define MACHINE_FP(machine) ((uintptr_t)(machine).gregs[REG_RBP])
#elif defined(__i386__)
#define MACHINE_PC(machine) ((uintptr_t)(machine).gregs[REG_EIP])
#define MACHINE_SP(machine) ((uintptr_t)(machine).gregs[REG_ESP])
#define MACHINE_FP(machine) ((uintptr_t)(machine).gregs[REG_EBP])
#else
#define MACHINE_PC(machine) ((uintptr_t)(machine).pc)
#define MACHINE_SP(machine) ((uintptr_t)(machine).sp)
#define MACHINE_FP(machine) ((uintptr_t)(machine).regs[29])
#endif

#ifdef __aarch64__
#define LARGEST_PAGE 65536
#else
#define LARGEST_PAGE 4096
#endif

#define NS_PER_SECOND UINT64_C(1000000000)

#define SYSTEM_CALL(name, ...) SYSTEM_CALL_EXPAND(SYS_##name, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
/* A step between, because one macro may give two arguments. */
#define SYSTEM_CALL_EXPAND(...) SYSTEM_CALL_WITH(__VA_ARGS__)
#define SYSTEM_CALL_WITH(number, a, b, c, d, e, f, ...)                                            \
    system_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
long system_call(long number, long a, long b, long c, long d, long e, long f);

/* If it is set, a call that it refuses fails with ENOSYS and is not made: see sandbox.h. */
extern bool (*system_permits)(long number);
long system_call_now(long number, long a, long b, long c, long d, long e, long f); /* unasked */

/* If it is set, it makes the calls that map and unmap memory. */
extern typeof(system_call_now) *system_mapper;

uint32_t system_user(void);

int system_open(const char *path, int flags); /* close-on-exec; created with mode 0600 */
void system_close(int fd);
int system_stat(const char *path, struct statx *status);
int system_fstat(int fd, struct statx *status);
bool system_same_file(const struct statx *left, const struct statx *right);
long system_read_at(int fd, void *data, size_t size, uint64_t offset);

/* Takes a blocked signal off the queue, if it is there. `info` may be NULL. */
bool system_take_signal(int number, siginfo_t *info);

/* Writes everything, at `offset` or, if that is negative, in sequence. Signals must be blocked: a
 * SIGXFSZ or SIGPIPE that the write raises is taken back before the program can see it. */
int system_write(int fd, const void *data, size_t size, int64_t offset);

/* The same with one attempt. Returns how much was written. */
long system_write_some(int fd, const void *data, size_t size, int64_t offset);

/* Reads the start of a file and ends it with NUL. Returns its length. */
long system_read_file(const char *path, char *text, size_t capacity);

/* The target of a symbolic link, or "". */
void system_read_link(const char *path, char *target, size_t capacity);

/* NULL on failure. With `fd` -1, zeroed private memory. */
void *system_map(int fd, uint64_t offset, size_t size, int protection, int flags);
bool system_map_over(void *address, int fd, uint64_t offset,
                     size_t size); /* the file's start, shared; or zeros */
void *system_allocate(size_t size);
void system_unmap(void *address, size_t size);

/* In a new child: maps zeros there, if nothing is mapped. They last for a few more forks. */
void system_fill_gap(void *address, size_t size);

/* Whether 8 bytes there can be read without a fault. */
bool system_is_readable(uintptr_t address);

uint64_t system_random(void);

static inline size_t round_up(size_t size, size_t unit) {
    return (size + unit - 1) / unit * unit;
}

#endif
