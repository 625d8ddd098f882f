/* Scenes in which threads wait for locks, chosen by the arguments. Each prints what it has
 * timed itself, as "name nanoseconds". Holders sleep only once the waiter is known to be asleep. */
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define QUIET __attribute__((no_instrument_function))

pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER, other_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    long size;
    struct {
        long count;
        pthread_rwlock_t lock;
    } shards[2][3];
} cache;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static mtx_t c11_lock;
static sem_t is_held;
static volatile int work, waiter_tid;

QUIET static long long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

QUIET static struct timespec in_ms(clockid_t clock, int ms) {
    struct timespec time;
    clock_gettime(clock, &time);
    time.tv_nsec += ms * 1000000L;
    return (struct timespec){time.tv_sec + time.tv_nsec / 1000000000, time.tv_nsec % 1000000000};
}

/* Until that thread sleeps on a futex inside the object. */
QUIET static void await_sleeper(volatile int *tid, const void *object, size_t size) {
    for (;; usleep(500)) {
        char path[64];
        unsigned long word = 0;
        snprintf(path, sizeof path, "/proc/self/task/%d/syscall", *tid);
        FILE *file = fopen(path, "r");
        int found = file ? fscanf(file, "%*d %lx", &word) : 0;
        if (file)
            fclose(file);
        if (found == 1 && word - (unsigned long)object < size)
            return;
    }
}
#define AWAIT_WAITER(object) await_sleeper(&waiter_tid, object, sizeof *(object))

QUIET static void nap(const char *name, int ms) {
    long long start = now();
    usleep(ms * 1000);
    printf("%s %lld\n", name, now() - start);
}

#define TIMED(name, call)                                                                          \
    do {                                                                                           \
        long long start = now();                                                                   \
        call;                                                                                      \
        printf("%s %lld\n", name, now() - start);                                                  \
    } while (0)

static pthread_t start(void *(*routine)(void *), void *argument) {
    pthread_t thread;
    pthread_create(&thread, NULL, routine, argument);
    return thread;
}

/* ---- One holder, behind a wrapper of the program's own ---- */

APART void grab(pthread_mutex_t *lock) {
    if (pthread_mutex_lock(lock) != 0)
        abort();
}

APART void *rebuild(void *lock) {
    grab(lock);
    sem_post(&is_held);
    AWAIT_WAITER((pthread_mutex_t *)lock);
    nap("rebuild", 40);
    pthread_mutex_unlock(lock);
    return NULL;
}

APART void look_up(pthread_mutex_t *lock) {
    TIMED("look_up", grab(lock));
    pthread_mutex_unlock(lock);
}

APART void contend(pthread_mutex_t *lock) {
    pthread_t holder = start(rebuild, lock);
    sem_wait(&is_held);
    look_up(lock);
    pthread_join(holder, NULL);
}

/* ---- A writer behind two readers ---- */

static pthread_rwlock_t *const shard = &cache.shards[1][2].lock;

APART void *read_briefly(void *unused) {
    pthread_rwlock_rdlock(shard);
    sem_post(&is_held);
    AWAIT_WAITER(shard);
    nap("read_briefly", 20);
    pthread_rwlock_unlock(shard);
    return unused;
}

APART void *read_at_length(void *brief) {
    pthread_rwlock_rdlock(shard);
    sem_post(&is_held);
    AWAIT_WAITER(shard);
    long long start = now();
    pthread_join(*(pthread_t *)brief, NULL);
    usleep(40000);
    printf("read_at_length %lld\n", now() - start);
    pthread_rwlock_unlock(shard);
    return NULL;
}

APART void write_shard(void) {
    pthread_t brief = start(read_briefly, NULL), long_one = start(read_at_length, &brief);
    sem_wait(&is_held);
    sem_wait(&is_held);
    TIMED("write_shard", pthread_rwlock_wrlock(shard));
    pthread_rwlock_unlock(shard);
    pthread_join(long_one, NULL);
}

/* ---- Two holders in turn: the kernel wakes the first to have slept ---- */

static volatile int second_tid;

APART void *hold_second(void *unused) {
    second_tid = gettid();
    pthread_mutex_lock(&table_lock);
    nap("hold_second", 50);
    pthread_mutex_unlock(&table_lock);
    return unused;
}

APART void *hold_first(void *unused) {
    pthread_mutex_lock(&table_lock);
    pthread_t second = start(hold_second, NULL);
    await_sleeper(&second_tid, &table_lock, sizeof table_lock);
    usleep(20000); /* before the last one waits */
    sem_post(&is_held);
    AWAIT_WAITER(&table_lock);
    nap("hold_first", 20);
    pthread_mutex_unlock(&table_lock);
    pthread_join(second, NULL);
    return unused;
}

APART void come_last(void) {
    pthread_t first = start(hold_first, NULL);
    sem_wait(&is_held);
    TIMED("come_last", pthread_mutex_lock(&table_lock));
    pthread_mutex_unlock(&table_lock);
    pthread_join(first, NULL);
}

/* ---- A condition, whose signaller keeps the mutex for a while ---- */

APART void *produce(void *unused) {
    AWAIT_WAITER(&has_work);
    nap("idle", 40);
    pthread_mutex_lock(&table_lock);
    work = 1;
    pthread_cond_signal(&has_work);
    nap("produce", 20);
    pthread_mutex_unlock(&table_lock);
    return unused;
}

APART void consume(void) {
    pthread_t producer = start(produce, NULL);
    pthread_mutex_lock(&table_lock);
    TIMED("consume", while (!work) pthread_cond_wait(&has_work, &table_lock));
    pthread_mutex_unlock(&table_lock);
    pthread_join(producer, NULL);
}

/* ---- Deadlines, C11 and the kinds of mutex ---- */

APART void *hold_until_told(void *told) {
    pthread_mutex_lock(&table_lock);
    pthread_rwlock_wrlock(shard);
    mtx_lock(&c11_lock);
    sem_post(&is_held);
    sem_wait(told);
    mtx_unlock(&c11_lock);
    pthread_rwlock_unlock(shard);
    pthread_mutex_unlock(&table_lock);
    return NULL;
}

APART void give_up(void) {
    sem_t told;
    sem_init(&told, 0, 0);
    mtx_init(&c11_lock, mtx_timed);
    pthread_t holder = start(hold_until_told, &told);
    sem_wait(&is_held);
    struct timespec time = in_ms(CLOCK_REALTIME, 5);
    assert(pthread_mutex_timedlock(&table_lock, &time) == ETIMEDOUT);
    assert(pthread_rwlock_timedrdlock(shard, &time) == ETIMEDOUT);
    assert(pthread_rwlock_timedwrlock(shard, &time) == ETIMEDOUT);
    assert(mtx_timedlock(&c11_lock, &time) == thrd_timedout);
    time = in_ms(CLOCK_MONOTONIC, 5);
    assert(pthread_mutex_clocklock(&table_lock, CLOCK_MONOTONIC, &time) == ETIMEDOUT);
    assert(pthread_rwlock_clockrdlock(shard, CLOCK_MONOTONIC, &time) == ETIMEDOUT);
    assert(pthread_rwlock_clockwrlock(shard, CLOCK_MONOTONIC, &time) == ETIMEDOUT);
    assert(pthread_mutex_trylock(&table_lock) == EBUSY && mtx_trylock(&c11_lock) == thrd_busy);
    sem_post(&told);
    pthread_join(holder, NULL);
}

static pthread_mutex_t *new_mutex(int type, int robustness) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, type);
    pthread_mutexattr_setrobust(&attributes, robustness);
    pthread_mutex_t *mutex = malloc(sizeof *mutex);
    pthread_mutex_init(mutex, &attributes);
    return mutex;
}

APART void *die_holding(void *lock) {
    pthread_mutex_lock(lock);
    return NULL;
}

static void unlock(void *lock) {
    printf("cleanup %d\n", pthread_mutex_unlock(lock));
}

APART void *sleep_until_cancelled(void *lock) {
    pthread_mutex_lock(lock);
    pthread_cleanup_push(unlock, lock);
    sem_post(&is_held);
    while (!work)
        pthread_cond_wait(&has_work, lock);
    pthread_cleanup_pop(1);
    return NULL;
}

/* Nothing here waits for a lock. It prints results, not times. */
#define SHOW(call)                                                                                 \
    do {                                                                                           \
        errno = 1234;                                                                              \
        int result = call, error = errno;                                                          \
        printf("%s = %d, %d\n", #call, result, error);                                             \
    } while (0)

APART void show_results(void) {
    pthread_mutex_t *checked = new_mutex(PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_STALLED);
    pthread_mutex_t *recursive = new_mutex(PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_STALLED);
    pthread_mutex_t *robust = new_mutex(PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST);
    struct timespec bad = {0, -1}, past = {0, 0};
    SHOW(pthread_mutex_unlock(checked));
    SHOW(pthread_cond_wait(&has_work, checked));
    SHOW(pthread_mutex_lock(checked));
    SHOW(pthread_mutex_lock(checked));
    SHOW(pthread_cond_timedwait(&has_work, checked, &bad));
    SHOW(pthread_cond_clockwait(&has_work, checked, CLOCK_MONOTONIC, &past));
    SHOW(pthread_mutex_unlock(checked));
    SHOW(pthread_mutex_clocklock(checked, CLOCK_PROCESS_CPUTIME_ID, &past));
    SHOW(pthread_mutex_timedlock(checked, &bad));
    SHOW(pthread_mutex_unlock(checked));
    SHOW(pthread_rwlock_timedrdlock(shard, &bad));
    SHOW(pthread_rwlock_wrlock(shard));
    SHOW(pthread_rwlock_rdlock(shard));
    SHOW(pthread_rwlock_unlock(shard));
    for (int i = 0; i < 100; i++)
        assert(pthread_mutex_lock(recursive) == 0);
    for (int i = 0; i < 100; i++)
        assert(pthread_mutex_unlock(recursive) == 0);
    SHOW(pthread_mutex_unlock(recursive));

    pthread_join(start(die_holding, robust), NULL);
    SHOW(pthread_mutex_lock(robust));
    SHOW(pthread_mutex_unlock(robust));
    SHOW(pthread_mutex_lock(robust));
    SHOW(pthread_mutex_lock(robust));

    void *ending;
    pthread_t sleeper = start(sleep_until_cancelled, checked);
    sem_wait(&is_held);
    pthread_cancel(sleeper);
    pthread_join(sleeper, &ending);
    SHOW(ending == PTHREAD_CANCELED);
    free(checked), free(recursive), free(robust);
}

/* ---- A deadlock ---- */

APART void *lock_backward(void *unused) {
    second_tid = gettid();
    pthread_mutex_lock(&other_lock);
    sem_post(&is_held);
    pthread_mutex_lock(&table_lock);
    return unused;
}

static void *kill_when_stuck(void *unused) {
    AWAIT_WAITER(&other_lock);
    await_sleeper(&second_tid, &table_lock, sizeof table_lock);
    raise(SIGKILL);
    return unused;
}

APART void lock_forward(void) {
    pthread_mutex_lock(&table_lock);
    start(lock_backward, NULL);
    sem_wait(&is_held);
    start(kill_when_stuck, NULL);
    pthread_mutex_lock(&other_lock);
    abort();
}

/* ---- Many locks, each waited for once ---- */

APART void time_out_on_many(long count) {
    pthread_mutex_t *locks = calloc(count, sizeof *locks);
    for (long i = 0; i < count; i++) {
        pthread_mutex_lock(&locks[i]);
        assert(pthread_mutex_timedlock(&locks[i], &(struct timespec){-1, 0}) == ETIMEDOUT);
        pthread_mutex_unlock(&locks[i]);
    }
    free(locks);
}

APART void contend_in_a_child(void) {
    contend(&other_lock);
    fflush(stdout);
    pthread_mutex_lock(&table_lock);
    pid_t child = fork();
    pthread_mutex_unlock(&table_lock);
    waiter_tid = gettid();
    if (child)
        wait(NULL);
    else
        contend(&table_lock);
}

int main(int argc, char **argv) {
    waiter_tid = gettid();
    sem_init(&is_held, 0, 0);
    for (char **scene = argv + 1; scene < argv + argc; scene++) {
#define SCENE(name, call) strcmp(*scene, name) == 0 ? call : (void)0
        static pthread_mutex_t *heap;
        SCENE("global", contend(&table_lock));
        SCENE("other", contend(&other_lock));
        SCENE("heap", contend(heap = new_mutex(PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_STALLED)));
        SCENE("robust", contend(heap = new_mutex(PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST)));
        SCENE("readers", write_shard());
        SCENE("turns", come_last());
        SCENE("condition", consume());
        SCENE("deadlines", give_up());
        SCENE("results", show_results());
        SCENE("deadlock", lock_forward());
        SCENE("fork", contend_in_a_child());
        SCENE("many", time_out_on_many(atol(*++scene)));
    }
    return 0;
}
