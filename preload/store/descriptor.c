#include "store/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/lock.h"
#include "base/text.h"
#include "store/run.h"

static struct {
    volatile int fd;
    struct statx identity;
    char path[PATH_MAX];
    uint64_t run;
} trace = {.fd = -1};

static bool is_trace(int fd) {
    struct statx status;
    return fd >= 0 && system_fstat(fd, &status) == 0 && system_same_file(&status, &trace.identity);
}

/* The program's own descriptors then get the numbers that they would have had without us. */
static int move_up(int fd) {
    enum { HIGHEST = 1023, CANDIDATES = 8 };
    struct rlimit64 limit = {0};
    SYSTEM_CALL(prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    int highest = limit.rlim_cur > HIGHEST ? HIGHEST : (int)limit.rlim_cur - 1;
    for (int wanted = highest; wanted > fd && wanted > highest - CANDIDATES; wanted--) {
        int moved = (int)SYSTEM_CALL(fcntl, fd, F_DUPFD_CLOEXEC, wanted);
        if (moved >= 0) {
            system_close(fd);
            return moved;
        }
    }
    return fd;
}

void descriptor_adopt(int fd, const char *path, uint64_t run) {
    if (trace.fd != fd && is_trace(trace.fd))
        system_close(trace.fd);
    system_fstat(fd, &trace.identity);
    TEXT_ADD(&TEXT_IN(trace.path), path);
    trace.run = run;
    trace.fd = move_up(fd);
}

int descriptor_get(void) {
    int fd = trace.fd;
    if (is_trace(fd))
        return fd;
    lock_acquire();
    fd = trace.fd;
    if (!is_trace(fd)) {
        fd = S_ISREG(trace.identity.stx_mode) ? run_reopen(trace.path, trace.run) : -EBADF;
        if (is_trace(fd)) {
            trace.fd = fd = move_up(fd);
        } else if (fd >= 0) {
            system_close(fd);
            fd = -ESTALE;
        }
    }
    lock_release();
    return fd;
}

int descriptor_within(unsigned first, unsigned last) {
    int fd = trace.fd;
    return (unsigned)fd >= first && (unsigned)fd <= last && is_trace(fd) ? fd : -1;
}

typedef struct {
    int (*work)(void *);
    void *argument;
    int result;
} Errand;

static int run_errand(void *data) {
    Errand *errand = data;
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        system_close(fd); /* the helper's own copies */
    errand->result = errand->work(errand->argument);
    return 0;
}

int descriptor_borrow(int (*work)(void *), void *argument) {
    static _Alignas(16) char stack[32 * 1024];
    Errand errand = {work, argument, work(argument)};
    if (errand.result == -EMFILE) {
        /* With no exit signal, the program's SIGCHLD handler and wait() never learn of it. */
        int helper = clone(run_errand, stack + sizeof stack, CLONE_VM | CLONE_VFORK, &errand);
        if (helper > 0)
            SYSTEM_CALL(wait4, helper, NULL, __WCLONE, NULL);
    }
    return errand.result;
}
