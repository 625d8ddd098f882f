#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <time.h>

/* A 32-bit kernel interface takes a file offset as two words. */
#if UINTPTR_MAX == UINT32_MAX
#define OFFSET_ARGUMENTS(offset) (uint32_t)(offset), (uint32_t)((uint64_t)(offset) >> 32)
#define MAP_CALL(size, protection, flags, fd, offset)                                              \
    syscall(SYS_mmap2, NULL, size, protection, flags, fd, (uint32_t)((offset) / 4096))
#else
#define OFFSET_ARGUMENTS(offset) (offset)
#define MAP_CALL(size, protection, flags, fd, offset)                                              \
    syscall(SYS_mmap, NULL, size, protection, flags, fd, offset)
#endif

long system_result(long result) {
    return result == -1 ? -errno : result;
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

static void take_back_signal(int number) {
    const uint64_t set = UINT64_C(1) << (number - 1);
    const struct timespec at_once = {0};
    SYSTEM_CALL(rt_sigtimedwait, &set, NULL, &at_once, sizeof set);
}

int system_write(int fd, const void *data, size_t size, int64_t offset) {
    for (size_t done = 0; done < size;) {
        const char *rest = (const char *)data + done;
        long written = offset < 0 ? SYSTEM_CALL(write, fd, rest, size - done)
                                  : SYSTEM_CALL(pwrite64, fd, rest, size - done,
                                                OFFSET_ARGUMENTS(offset + done));
        if (written == -EFBIG || written == -EPIPE)
            take_back_signal(written == -EFBIG ? SIGXFSZ : SIGPIPE);
        if (written <= 0)
            return written ? (int)written : -EIO;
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
    long address = MAP_CALL(size, protection, flags, fd, offset);
    return address == -1 ? NULL : (void *)address;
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
    struct timespec now;
    SYSTEM_CALL(getrandom, &random, sizeof random, GRND_NONBLOCK);
    clock_gettime(CLOCK_REALTIME, &now);
    return random ^ (uint64_t)SYSTEM_CALL(getpid) << 40 ^
           (now.tv_sec * NS_PER_SECOND + now.tv_nsec);
}
