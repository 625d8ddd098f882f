/* Usage: timekeeper SEED ENDING. Threads spin, sleep and call at random, and time themselves.
 *
 * Each kind of step is a function. Its times go to the file "truth", which survives any ending: by
 * its own account, which is a lower bound, and by its caller's, which is an upper one. At the end,
 * one thread is in a long sleep and one in a long loop. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define UNSEEN static inline __attribute__((always_inline, no_instrument_function))
#define STEP __attribute__((noinline, noclone)) void

enum { MS = 1000000, STEPS = 6, MOST_WORKERS = 3 };
enum { SPIN, SLEEP, DOZE, READ, CALL, LAST_SLEEP, LAST_SPIN, KINDS };

typedef struct {
    int64_t wall, cpu;
} Times;

static struct { Times least, most; } * truth;

UNSEEN int64_t ns_of(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

UNSEEN Times now(void) {
    return (Times){ns_of(CLOCK_MONOTONIC), ns_of(CLOCK_THREAD_CPUTIME_ID)};
}

UNSEEN void add_since(Times *sum, Times start) {
    Times end = now();
    __atomic_fetch_add(&sum->wall, end.wall - start.wall, __ATOMIC_RELAXED);
    __atomic_fetch_add(&sum->cpu, end.cpu - start.cpu, __ATOMIC_RELAXED);
}

UNSEEN void burn(void) {
    for (volatile int i = 0; i < 50000; i++) {
    }
}

#define FOR_CPU_MS(start, ms) while (ns_of(CLOCK_THREAD_CPUTIME_ID) < (start).cpu + (ms)*MS)

STEP spin(int ms) {
    Times start = now();
    FOR_CPU_MS(start, ms) burn();
    add_since(&truth[SPIN].least, start);
}

STEP sleep_once(int ms) {
    Times start = now();
    usleep(ms * 1000);
    add_since(&truth[SLEEP].least, start);
}

/* More switches than a ring holds. */
STEP doze(int ms) {
    Times start = now();
    while (ns_of(CLOCK_MONOTONIC) < start.wall + ms * MS)
        usleep(20);
    add_since(&truth[DOZE].least, start);
}

STEP read_zeros(int ms) {
    static char zeros[4 << 20];
    Times start = now();
    int fd = open("/dev/zero", O_RDONLY);
    FOR_CPU_MS(start, ms) if (read(fd, zeros, sizeof zeros) < 0) abort();
    close(fd);
    add_since(&truth[READ].least, start);
}

STEP brief(void) {
    burn();
}

STEP call_often(int ms) {
    Times start = now();
    FOR_CPU_MS(start, ms) brief();
    add_since(&truth[CALL].least, start);
}

static void *work(void *seed) {
    static void (*const steps[])(int) = {spin, sleep_once, doze, read_zeros, call_often};
    unsigned state = (unsigned)(uintptr_t)seed;
    for (int i = 0; i < STEPS; i++) {
        int kind = rand_r(&state) % (CALL + 1), is_long = rand_r(&state) % 4 == 0;
        Times start = now();
        steps[kind](is_long ? 70 : 1 + rand_r(&state) % 8);
        add_since(&truth[kind].most, start);
    }
    return NULL;
}

static volatile int64_t sleep_began, spin_began, spun;

STEP last_sleep(void) {
    for (sleep_began = ns_of(CLOCK_MONOTONIC);;)
        pause();
}

STEP last_spin(void) {
    Times start = now();
    for (spin_began = start.wall;; spun = ns_of(CLOCK_THREAD_CPUTIME_ID) - start.cpu)
        burn();
}

static void *stay(void *function) {
    ((void (*)(void))function)();
    return NULL;
}

STEP end(const char *how) {
    if (strcmp(how, "_exit") == 0)
        _exit(0);
    if (strcmp(how, "exec") == 0)
        execl("/bin/true", "true", NULL);
    if (strcmp(how, "crash") == 0)
        raise(SIGSEGV);
    if (strcmp(how, "kill") == 0)
        raise(SIGKILL);
    exit(0);
}

static void *end_when_due(void *how) {
    while (!sleep_began || spun < 80 * MS)
        usleep(5000);
    int64_t wall = ns_of(CLOCK_MONOTONIC);
    truth[LAST_SLEEP].least = (Times){wall - sleep_began, 0};
    truth[LAST_SPIN].least = (Times){wall - spin_began, spun};
    end(how);
    return NULL;
}

int main(int count, char **words) {
    int fd = open("truth", O_RDWR | O_CREAT | O_TRUNC, 0600);
    if (count != 3 || ftruncate(fd, KINDS * sizeof *truth) != 0)
        return 2;
    truth = mmap(NULL, KINDS * sizeof *truth, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    unsigned seed = (unsigned)atoi(words[1]);
    pthread_t threads[MOST_WORKERS];
    int workers = 1 + rand_r(&seed) % MOST_WORKERS;
    for (int i = 0; i < workers; i++)
        pthread_create(&threads[i], NULL, work, (void *)(uintptr_t)rand_r(&seed));
    for (int i = 0; i < workers; i++)
        pthread_join(threads[i], NULL);

    int main_spins = rand_r(&seed) % 2;
    pthread_create(&threads[0], NULL, stay, (void *)(main_spins ? last_sleep : last_spin));
    pthread_create(&threads[1], NULL, end_when_due, words[2]);
    stay((void *)(main_spins ? last_spin : last_sleep));
}
