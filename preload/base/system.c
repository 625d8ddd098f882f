#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <time.h>

/* A 32-bit kernel interface takes a file offset as two words. */
#ifdef __i386__
#define OFFSET_ARGUMENTS(offset) (uint32_t)(offset), (uint32_t)((uint64_t)(offset) >> 32)
#define MAP(address, size, protection, flags, fd, offset)                                          \
    SYSTEM_CALL(mmap2, address, size, protection, flags, fd, (offset) / 4096)
#else
#define OFFSET_ARGUMENTS(offset) (offset)
#define MAP(...) SYSTEM_CALL(mmap, __VA_ARGS__)
#endif

bool (*system_permits)(long number);
typeof(system_call_now) *system_mapper;

long system_call(long number, long a, long b, long c, long d, long e, long f) {
    if (system_mapper && (number == SYS_mmap || number == SYS_munmap || number == SYS_mremap))
        return system_mapper(number, a, b, c, d, e, f);
    return !system_permits || system_permits(number) ? system_call_now(number, a, b, c, d, e, f)
                                                     : -ENOSYS;
}

long system_call_now(long number, long a, long b, long c, long d, long e, long f) {
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#elif defined(__i386__)
    /* No register is left for the last argument until the frame pointer is saved. */
    long rest[] = {number, f}, result = (long)rest;
    __asm__ volatile("push %%ebp; mov 4(%%eax), %%ebp; mov (%%eax), %%eax; int $0x80; pop %%ebp"
                     : "+a"(result)
                     : "b"(a), "c"(b), "d"(c), "S"(d), "D"(e)
                     : "memory");
    return result;
#else
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b,
                     x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
#endif
}

uint32_t system_user(void) {
#ifdef __i386__
    return (uint32_t)SYSTEM_CALL(geteuid32);
#else
    return (uint32_t)SYSTEM_CALL(geteuid);
#endif
}

int system_open(const char *path, int flags) {
    return (int)SYSTEM_CALL(openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY | O_LARGEFILE,
                            0600);
}

void system_close(int fd) {
    SYSTEM_CALL(close, fd);
}

int system_stat(const char *path, struct statx *status) {
    return (int)SYSTEM_CALL(statx, AT_FDCWD, path, 0, STATX_BASIC_STATS, status);
}

int system_fstat(int fd, struct statx *status) {
    return (int)SYSTEM_CALL(statx, fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS, status);
}

bool system_same_file(const struct statx *left, const struct statx *right) {
    return left->stx_ino == right->stx_ino && left->stx_dev_major == right->stx_dev_major &&
           left->stx_dev_minor == right->stx_dev_minor;
}

long system_read_at(int fd, void *data, size_t size, uint64_t offset) {
    return SYSTEM_CALL(pread64, fd, data, size, OFFSET_ARGUMENTS(offset));
}

bool system_take_signal(int number, siginfo_t *info) {
    const uint64_t set = UINT64_C(1) << (number - 1);
    const struct timespec at_once = {0};
    return SYSTEM_CALL(rt_sigtimedwait, &set, info, &at_once, sizeof set) == number;
}

long system_write_some(int fd, const void *data, size_t size, int64_t offset) {
    long written = offset < 0 ? SYSTEM_CALL(write, fd, data, size)
                              : SYSTEM_CALL(pwrite64, fd, data, size, OFFSET_ARGUMENTS(offset));
    if (written == -EFBIG || written == -EPIPE)
        system_take_signal(written == -EFBIG ? SIGXFSZ : SIGPIPE, NULL);
    return written ? written : -EIO;
}

int system_write(int fd, const void *data, size_t size, int64_t offset) {
    for (size_t done = 0; done < size;) {
        long written = system_write_some(fd, (const char *)data + done, size - done,
                                         offset < 0 ? offset : offset + (int64_t)done);
        if (written < 0)
            return (int)written;
        done += (size_t)written;
    }
    return 0;
}

long system_read_file(const char *path, char *text, size_t capacity) {
    text[0] = '\0';
    int fd = system_open(path, O_RDONLY | O_NONBLOCK);
    if (fd < 0)
        return fd;
    size_t length = 0;
    long got = 0;
    while (length + 1 < capacity &&
           (got = SYSTEM_CALL(read, fd, text + length, capacity - 1 - length)) > 0)
        length += (size_t)got;
    system_close(fd);
    text[length] = '\0';
    return got < 0 ? got : (long)length;
}

void system_read_link(const char *path, char *target, size_t capacity) {
    long length = SYSTEM_CALL(readlinkat, AT_FDCWD, path, target, capacity - 1);
    target[length > 0 ? length : 0] = '\0';
}

void *system_map(int fd, uint64_t offset, size_t size, int protection, int flags) {
    enum { HIGHEST_ERRNO = 4095 };
    long address = MAP(NULL, size, protection, flags, fd, offset);
    return address < 0 && address >= -HIGHEST_ERRNO ? NULL : (void *)address;
}

bool system_map_over(void *address, int fd, uint64_t offset, size_t size) {
    int flags = MAP_FIXED | (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED);
    return MAP(address, size, PROT_READ | PROT_WRITE, flags, fd, offset) == (long)address;
}

void system_fill_gap(void *address, size_t size) {
    static struct {
        void *address;
        size_t size;
    } fillings[4];
    static unsigned count;
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    if (MAP(address, size, PROT_READ, flags, -1, 0) != (long)address)
        return;
    typeof(*fillings) *oldest = &fillings[count++ % COUNT_OF(fillings)];
    if (oldest->address)
        system_unmap(oldest->address, oldest->size);
    *oldest = (typeof(*oldest)){address, size};
}

void *system_allocate(size_t size) {
    return system_map(-1, 0, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);
}

void system_unmap(void *address, size_t size) {
    SYSTEM_CALL(munmap, address, size);
}

/* The kernel reads the mask before it rejects the request. */
bool system_is_readable(uintptr_t address) {
    return SYSTEM_CALL(rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) == -EINVAL;
}

uint64_t system_random(void) {
    /* The time and the pid keep the result unique where the kernel has no randomness to give. */
    uint64_t random = 0;
    struct timespec now = {0};
    SYSTEM_CALL(getrandom, &random, sizeof random, GRND_NONBLOCK);
    SYSTEM_CALL(clock_gettime, CLOCK_REALTIME, &now);
    return random ^ (uint64_t)SYSTEM_CALL(getpid) << 40 ^
           (now.tv_sec * NS_PER_SECOND + now.tv_nsec);
}
