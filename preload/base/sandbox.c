#include "base/sandbox.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

#include "base/lock.h"
#include "base/section.h"
#include "base/text.h"

/* A filter sees no memory, so null pointers do: the calls fail, and do nothing. The other arguments
 * are those of the real calls. */
static const struct {
    long number;
    long arguments[5];
    bool needs_previous; /* it is of use only with the call before it */
} optional[] = {
    {SYS_prctl, {PR_SET_DUMPABLE, 0}, false}, /* first, so that a death leaves no core dump */
    {SYS_prctl, {PR_GET_NAME}, false},
    {SYS_perf_event_open, {0, 0, -1, -1, PERF_FLAG_FD_CLOEXEC}, false},
    {SYS_sigaltstack, {0}, false},
    {SYS_timer_delete, {-1}, true},
    {SYS_timer_settime, {-1}, true},
    {SYS_timer_create, {CLOCK_THREAD_CPUTIME_ID}, true},
    {SYS_getrusage, {RUSAGE_THREAD}, false},
    {SYS_clock_getres, {CLOCK_MONOTONIC_COARSE}, false},
    {SYS_getrandom, {0, 0, GRND_NONBLOCK}, false},
    {SYS_uname, {0}, false},
    {SYS_process_vm_readv, {0}, false},
    {SYS_mremap, {0, 0, 0, MREMAP_MAYMOVE | MREMAP_DONTUNMAP}, false},
    {SYS_flock, {-1, LOCK_EX | LOCK_NB}, false},
    {SYS_kill, {INT32_MAX, 0}, false},
    {SYS_nanosleep, {0}, false},
    {SYS_ppoll, {0, -1}, false},
    {SYS_rt_sigpending, {0, sizeof(uint64_t)}, false},
#ifdef __i386__
    {SYS_fstatfs64, {-1}, false},
#else
    {SYS_fstatfs, {-1}, false},
#endif
    {SYS_ioctl, {-1, FS_IOC_SETFLAGS}, true},
};

enum { OPTIONAL_COUNT = COUNT_OF(optional) };

static bool has_looked;
static uint64_t known_filters;
static volatile uint32_t fatal; /* a bit for each of `optional` */

/* ---- Trying the calls ---- */

static void try_in_child(size_t first, volatile size_t *reached) {
    const struct rlimit64 no_core = {0};
    SYSTEM_CALL(prlimit64, 0, RLIMIT_CORE, &no_core, NULL);
    for (size_t i = 0; i < OPTIONAL_COUNT; i++) {
        if (i < first && (i > 0 || fatal & 1))
            continue;
        const long *arguments = optional[i].arguments;
        *reached = i < first ? first : i;
        system_call_now(optional[i].number, arguments[0], arguments[1], arguments[2], arguments[3],
                        arguments[4], 0);
    }
    *reached = OPTIONAL_COUNT;
    SYSTEM_CALL(exit_group, 0);
}

/* After unshare(), the first child is the init of a namespace that would end with it. */
static bool children_share_pid_namespace(void) {
    char own[32], childrens[32];
    system_read_link("/proc/self/ns/pid", own, sizeof own);
    system_read_link("/proc/self/ns/pid_for_children", childrens, sizeof childrens);
    return strcmp(own, childrens) == 0;
}

/* The child sends no SIGCHLD, and the program's wait() does not see it. */
static void find_fatal_calls(void) {
    volatile size_t *reached =
        children_share_pid_namespace()
            ? system_map(-1, 0, sizeof *reached, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS)
            : NULL;
    size_t first = 0;
    while (reached && first < OPTIONAL_COUNT) {
        *reached = first;
        long child = SYSTEM_CALL(clone, 0);
        if (child == 0)
            try_in_child(first, reached);
        if (child < 0 || SYSTEM_CALL(wait4, child, NULL, __WCLONE, NULL) != child)
            break;
        fatal |= UINT32_C(1) << *reached;
        first = *reached + 1;
    }
    fatal |= UINT32_MAX << first; /* what could not be tried */
    for (size_t i = 1; i < OPTIONAL_COUNT; i++)
        if (optional[i].needs_previous && fatal >> (i - 1) & 1)
            fatal |= UINT32_C(1) << i;
    if (reached)
        system_unmap((void *)reached, sizeof *reached);
}

/* ---- Looking for filters ---- */

/* Kernels before 5.9 say only whether there is one. */
static void note_filters(char *line, void *filters) {
    const char *value = strchr(line, '\t');
    bool is_count = strncmp(line, "Seccomp_filters:", strlen("Seccomp_filters:")) == 0;
    if (!value++ || (!is_count && strncmp(line, "Seccomp:", strlen("Seccomp:")) != 0))
        return;
    uint64_t number = text_read_number(&value, 10);
    *(uint64_t *)filters = is_count ? number : number != 0;
}

void sandbox_review(void) {
    int fd = system_open("/proc/thread-self/status", O_RDONLY);
    uint64_t filters = 0;
    if (fd >= 0) {
        text_read_lines(fd, note_filters, &filters);
        system_close(fd);
    }
    if (!has_looked && (filters || fd < 0))
        find_fatal_calls();
    else if (filters > known_filters)
        fatal = UINT32_MAX;
    known_filters = has_looked ? known_filters : filters;
    has_looked = true;
}

static bool permits(long number) {
    for (size_t i = 1; i < OPTIONAL_COUNT; i++) {
        if (optional[i].number != number)
            continue;
        if (!has_looked) {
            section_begin();
            lock_acquire();
            sandbox_review();
            lock_release();
            section_end();
        }
        return !(fatal >> i & 1);
    }
    return true;
}

void sandbox_prepare(void) {
    system_permits = permits;
}
