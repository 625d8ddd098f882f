/* The least host that the patcher can have, to be preloaded: it counts calls.
 *
 *   HOST_LIBRARY   the patcher          HOST_MODULES   a glob on file names; unset, the executable
 *   HOST_CACHE     its cache folder     HOST_EXCLUDE   a function's offset, in hexadecimal
 *   HOST_LOG       gets a line for each module, and for each that goes
 *   HOST_COUNTS    if set, it also gets the counts at exit */
#include "patch/interface.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define HIDDEN __attribute__((visibility("hidden")))
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))

enum { COUNTER_BITS = 20 };

const Patcher *host_patcher;
HIDDEN PER_THREAD volatile bool host_is_busy;
HIDDEN void host_enter(void), host_exit(void);

static struct { uintptr_t function, calls; } counters[1 << COUNTER_BITS];

static PER_THREAD uint64_t blocked;
static PER_THREAD int saved_errno;
static int lock;
static char log_path[4096], modules[256];
static uintptr_t excluded;
static struct timespec module_began;

static void mask_signals(uint64_t mask, uint64_t *old) {
    register long size __asm__("r10") = sizeof mask;
    long number = SYS_rt_sigprocmask;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(SIG_SETMASK), "S"(&mask), "d"(old), "r"(size)
                     : "rcx", "r11", "memory");
}

static bool begin(void) {
    if (host_is_busy)
        return false;
    uint64_t old = 0;
    mask_signals(UINT64_MAX, &old);
    host_is_busy = true;
    blocked = old;
    saved_errno = errno;
    while (__atomic_exchange_n(&lock, 1, __ATOMIC_ACQUIRE))
        syscall(SYS_sched_yield);
    return true;
}

static void end(void) {
    __atomic_store_n(&lock, 0, __ATOMIC_RELEASE);
    errno = saved_errno;
    host_is_busy = false;
    mask_signals(blocked, NULL);
}

static void unlock_in_child(void) {
    lock = 0;
}

static void say(const char *format, ...) {
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    long fd = syscall(SYS_open, log_path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    syscall(SYS_write, fd, line, length);
    syscall(SYS_close, fd);
}

static bool wants_module(const char *path, bool is_executable) {
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &module_began);
    return modules[0] ? fnmatch(modules, basename(path), 0) == 0 : is_executable;
}

static bool wants_function(const struct link_map *map, uintptr_t function) {
    return function - map->l_addr != excluded;
}

static void report(const PatchReport *module) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    long us =
        (now.tv_sec - module_began.tv_sec) * 1000000 + (now.tv_nsec - module_began.tv_nsec) / 1000;
    char left[256];
    for (int i = 0, length = 0; i < FT_LEFT_ALONE_COUNT; i++)
        length += sprintf(left + length, " %u", module->left[i]);
    say("module %s %ld %d %d %u%s\n", basename(module->path), us, module->refusal,
        module->was_cached, module->patched, left);
}

static void module_gone(uintptr_t first, uintptr_t last) {
    say("gone %lx %lx\n", first, last);
}

static void count(uintptr_t function) {
    size_t slot = function * 0x9e3779b97f4a7c15 >> (64 - COUNTER_BITS);
    while (counters[slot].function != function &&
           __sync_val_compare_and_swap(&counters[slot].function, 0, function) &&
           counters[slot].function != function)
        slot = (slot + 1) % (1 << COUNTER_BITS);
    __sync_fetch_and_add(&counters[slot].calls, 1);
}

/* These two return the stub to go through, or 0. The first may use general registers only, and
 * returns 1 to ask for the second. It reads the index as an assembly fast path would. */
HIDDEN uintptr_t host_count(uintptr_t function, uintptr_t to) {
    const Patcher *patcher = host_patcher;
    count(function);
    if (patch_is_stub(patcher, to))
        return 0;
    uint32_t entry = *(const uint32_t *)((const char *)patcher->index + (to & PATCH_INDEX_MASK));
    if (*(const uintptr_t *)((const char *)patcher->returns + entry) == to)
        return patcher->stubs + 2 * entry;
    PatchStub stub = patcher->find_stub(to);
    return stub.status == PATCH_STUB_UNKNOWN ? 1 : stub.address;
}

HIDDEN uintptr_t host_make_stub(uintptr_t to) {
    begin();
    PatchStub stub = host_patcher->make_stub(to);
    end();
    return stub.address;
}

/* libc's `environ` may not be set yet, or may be the program's own copy. */
static const char *setting(const char *name) {
    extern void *__libc_stack_end;
    char **word = (char **)__libc_stack_end + 1 + *(long *)__libc_stack_end + 1;
    for (size_t length = strlen(name); *word; word++)
        if (strncmp(*word, name, length) == 0 && (*word)[length] == '=')
            return *word + length + 1;
    return NULL;
}

static void start(void) {
    snprintf(log_path, sizeof log_path, "%s", setting("HOST_LOG") ?: "");
    snprintf(modules, sizeof modules, "%s", setting("HOST_MODULES") ?: "");
    excluded = strtoul(setting("HOST_EXCLUDE") ?: "0", NULL, 16);
    pthread_atfork(NULL, NULL, unlock_in_child);
    PatchHost host = {.version = PATCH_VERSION,
                      .begin = begin,
                      .end = end,
                      .wants_module = wants_module,
                      .wants_function = excluded ? wants_function : NULL,
                      .report = report,
                      .module_gone = module_gone,
                      .enter_thunk = (uintptr_t)host_enter,
                      .loop_thunk = (uintptr_t)host_enter,
                      .exit_thunk = (uintptr_t)host_exit,
                      .cache_folder = setting("HOST_CACHE")};
    PatchStart *start_patcher =
        dlsym(dlopen(setting("HOST_LIBRARY"), RTLD_NOW), PATCH_START_SYMBOL);
    host_patcher = start_patcher(&host);
}

void __gmon_start__(void) {
    static bool has_started;
    if (!has_started) {
        has_started = true;
        start();
    }
    if (host_patcher)
        host_patcher->patch_new_modules();
}

__attribute__((constructor)) static void construct(void) {
    __gmon_start__();
}

__attribute__((destructor)) static void print_counts(void) {
    if (!setting("HOST_COUNTS") || !begin())
        return;
    struct dl_find_object object;
    for (size_t i = 0; i < 1 << COUNTER_BITS; i++)
        if (counters[i].function && _dl_find_object((void *)counters[i].function, &object) == 0)
            say("calls %s %lx %lu\n",
                *basename(object.dlfo_link_map->l_name) ? basename(object.dlfo_link_map->l_name)
                                                        : "-",
                counters[i].function - object.dlfo_link_map->l_addr, counters[i].calls);
    end();
}
