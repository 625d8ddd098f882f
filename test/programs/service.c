/* What a service may do for days: service SHAPE COUNT [CALLS]. Every round calls request() once,
 * and that calls step() CALLS times. Prints what it holds at the start, after a tenth of the rounds
 * and at the end: kilobytes of memory, kilobytes of address space, and mappings. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "ftrace.h"

#define NOINLINE __attribute__((noinline))
#define CHECK(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))

enum { STACK = 64 << 10, COROUTINE_STACK = 16 << 10 };

static int rounds, calls = 10;
static volatile long total;
static sem_t served;
static ucontext_t home;

NOINLINE void step(void) {
    total++;
}

NOINLINE void request(void) {
    for (int i = 0; i < calls; i++)
        step();
}

FTRACE_NO_TRACE static void print_use(void) {
    long pages, resident, mappings = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fscanf(file, "%ld %ld", &pages, &resident) == 2);
    CHECK(freopen("/proc/self/maps", "r", file));
    for (int letter; (letter = getc_unlocked(file)) != EOF;)
        mappings += letter == '\n';
    fclose(file);
    printf("%ld %ld %ld\n", resident * getpagesize() / 1024, pages * getpagesize() / 1024,
           mappings);
    fflush(stdout);
}

void *serve(void *unused) {
    request();
    return unused;
}

void *serve_and_vanish(void *unused) {
    request();
    syscall(SYS_exit, 0);
    return unused;
}

void *serve_and_stay(void *unused) {
    request();
    sem_post(&served);
    while (pause())
        continue;
    return unused;
}

FTRACE_NO_TRACE static pthread_t start(void *(*routine)(void *)) {
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK);
    CHECK(pthread_create(&thread, &attributes, routine, NULL) == 0);
    return thread;
}

static void threads(void) {
    pthread_join(start(serve), NULL);
}

static void vanishing_threads(void) {
    pthread_join(start(serve_and_vanish), NULL);
}

static void live_threads(void) {
    start(serve_and_stay);
    while (sem_wait(&served))
        continue;
}

static void children(void) {
    if (fork() == 0) {
        request();
        _exit(0);
    }
    wait(NULL);
}

/* Each child carries on in its parent's place. The last keeps stdout open. */
static void heirs(void) {
    threads();
    pid_t child = fork();
    CHECK(child >= 0);
    if (child)
        _exit(0);
}

FTRACE_NO_TRACE static void run_plugin(const char *path) {
    void *plugin = dlopen(path, RTLD_NOW);
    CHECK(plugin);
    ((void (*)(void (*)(void)))dlsym(plugin, "plugin_run"))(request);
    dlclose(plugin);
}

static void same_plugin(void) {
    run_plugin("./plugin.so");
}

static void new_plugins(void) {
    static char bytes[1 << 16];
    static int number;
    char path[32];
    snprintf(path, sizeof path, "./plugin-%d.so", number++);
    int from = open("plugin.so", O_RDONLY), to = creat(path, 0700);
    ssize_t size = read(from, bytes, sizeof bytes);
    CHECK(size > 0 && write(to, bytes, (size_t)size) == size);
    close(from), close(to);
    run_plugin(path);
    unlink(path);
}

void suspend_for_good(void) {
    ucontext_t own;
    request();
    swapcontext(&own, &home);
}

/* No two have the same addresses, as under an allocator that is slow to reuse them. */
static void dropped_coroutines(void) {
    static char *next;
    if (!next)
        next = mmap(NULL, (size_t)rounds * COROUTINE_STACK, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(next != MAP_FAILED);
    ucontext_t coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = next, .ss_size = COROUTINE_STACK};
    makecontext(&coroutine, suspend_for_good, 0);
    swapcontext(&home, &coroutine);
    madvise(next, COROUTINE_STACK, MADV_DONTNEED);
    next += COROUTINE_STACK;
}

static void new_regions(void) {
    static int number;
    char name[32];
    snprintf(name, sizeof name, "request %d", number++);
    ftrace_region_begin(name);
    request();
    ftrace_region_end();
}

#define SHAPE(name)                                                                                \
    { #name, name }

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*round)(void);
    } shapes[] = {
        SHAPE(threads),    SHAPE(vanishing_threads), SHAPE(live_threads), SHAPE(children),
        SHAPE(heirs),      SHAPE(same_plugin),       SHAPE(new_plugins),  SHAPE(dropped_coroutines),
        SHAPE(new_regions)};
    CHECK(argc > 2);
    size_t shape = 0;
    while (strcmp(shapes[shape].name, argv[1]) != 0)
        CHECK(++shape < sizeof shapes / sizeof *shapes);
    rounds = atoi(argv[2]);
    calls = argc > 3 ? atoi(argv[3]) : calls;
    sem_init(&served, 0, 0);
    print_use();
    for (int round = 1; round <= rounds; round++) {
        shapes[shape].round();
        if (round == rounds / 10 || round == rounds)
            print_use();
    }
    return 0;
}
