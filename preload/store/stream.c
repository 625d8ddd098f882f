#include "store/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>

#include "base/task.h"
#include "ftrace_format.h"

/* Waits are counted and not timed, since the whole pipeline may have been stopped meanwhile. */
enum {
    NS_PER_MS = 1000000,
    LOOK_EVERY_MS = 20,
    LONGEST_DELAY_OF_SIGNAL_MS = 500,
    LONGEST_STALL_MS = 8000, /* other threads may be waiting for the lock with signals of theirs */
    LIBC_SIGNAL = 33,
};

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

/* By default these neither end nor stop a program. */
#define HARMLESS_SIGNALS                                                                           \
    (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) |       \
     SIGNAL_BIT(LIBC_SIGNAL))

typedef struct {
    unsigned stalled_ms;   /* since the last byte was taken */
    unsigned signalled_ms; /* with a signal waiting for the program */
} Wait;

static bool runs_no_handler(int number) {
    struct {
        void (*handler)(int);
        uint64_t rest[3];
    } action = {SIG_ERR, {0}};
    SYSTEM_CALL(rt_sigaction, number, NULL, &action, sizeof(uint64_t));
    return action.handler == SIG_DFL || action.handler == SIG_IGN;
}

/* The kernel can end or stop the process at any point. The program's own code cannot run here, so
 * this returns whether a signal is waiting for that. */
static bool let_signals_act(void) {
    uint64_t pending = 0, acting = 0;
    SYSTEM_CALL(rt_sigpending, &pending, sizeof pending);
    pending &= ~HARMLESS_SIGNALS;
    for (uint64_t rest = pending & ~task_current()->section.saved_mask; rest; rest &= rest - 1)
        if (runs_no_handler(__builtin_ctzll(rest) + 1))
            acting |= rest & -rest;
    if (acting) {
        SYSTEM_CALL(rt_sigprocmask, SIG_UNBLOCK, &acting, NULL, sizeof acting);
        SYSTEM_CALL(rt_sigprocmask, SIG_BLOCK, &acting, NULL, sizeof acting);
    }
    return pending != acting;
}

/* For room in `fd`, or with -1 only for the time. False if that is one wait too many. */
static bool wait_once(Wait *wait, int fd, unsigned ms) {
    struct pollfd room = {.fd = fd, .events = POLLOUT};
    struct timespec left = {.tv_nsec = (long)ms * NS_PER_MS};
    if (SYSTEM_CALL(ppoll, &room, 1, &left, NULL, 0) < 0 &&
        SYSTEM_CALL(nanosleep, &left, NULL) == 0)
        left.tv_nsec = 0; /* a sandbox refuses the first */
    unsigned waited_ms = ms - (unsigned)(left.tv_nsec / NS_PER_MS);
    wait->stalled_ms += fd >= 0 ? waited_ms : 0;
    wait->signalled_ms += let_signals_act() ? waited_ms : 0;
    return wait->stalled_ms < LONGEST_STALL_MS && wait->signalled_ms < LONGEST_DELAY_OF_SIGNAL_MS;
}

static long set_turn(int fd, short type) {
    const struct flock turn = {.l_type = type};
    return SYSTEM_CALL(fcntl, fd, F_SETLK, &turn);
}

static int write_in_turn(int fd, const char *bytes, size_t size, Wait *wait) {
    while (size > 0) {
        long written = system_write_some(fd, bytes, size, -1);
        if (written == -EAGAIN && !wait_once(wait, fd, LOOK_EVERY_MS))
            return -FT_LOSS_STALLED;
        if (written == -EAGAIN)
            continue;
        if (written < 0)
            return (int)written;
        bytes += written;
        size -= (size_t)written;
        wait->stalled_ms = 0;
    }
    return 0;
}

/* A write to a pipe is not atomic, so processes take turns. */
int stream_write(int fd, const void *data, size_t size) {
    Wait wait = {0};
    for (long refusal; (refusal = set_turn(fd, F_WRLCK)) == -EAGAIN || refusal == -EACCES;)
        if (!wait_once(&wait, -1, 1))
            return -FT_LOSS_STALLED;
    int result = write_in_turn(fd, data, size, &wait);
    set_turn(fd, F_UNLCK);
    return result;
}
