/* Each double counts the call and fails. The C library's own calls do not come here. */
int intrusions;

static long intrude(void) {
    intrusions++;
    return -1;
}

#define DOUBLE(name)                                                                               \
    long name(void) {                                                                              \
        return intrude();                                                                          \
    }

DOUBLE(open)
DOUBLE(open64)
DOUBLE(openat)
DOUBLE(close)
DOUBLE(read)
DOUBLE(write)
DOUBLE(pwrite)
DOUBLE(pwrite64)
DOUBLE(mmap)
DOUBLE(mmap64)
DOUBLE(munmap)
DOUBLE(fcntl)
DOUBLE(ftruncate)
DOUBLE(rename)
DOUBLE(getenv)
DOUBLE(setenv)
DOUBLE(getpid)
DOUBLE(gettid)
DOUBLE(clock_gettime)
DOUBLE(sigprocmask)
DOUBLE(pthread_sigmask)
DOUBLE(syscall)
DOUBLE(LZ4_compress_default)
DOUBLE(LZ4_compress_fast)
DOUBLE(LZ4_compress_fast_extState)
