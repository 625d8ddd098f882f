// Threads that allocate, throw, jump, load, fork and wait, and check every result. It prints a line
// once they run. When its input ends it prints "ok"; any fault aborts it with a message.
#include <atomic>
#include <cerrno>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <numeric>
#include <poll.h>
#include <stdexcept>
#include <string>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define APART extern "C" __attribute__((noipa))
#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (fprintf(stderr, "%s (errno %d)\n", #condition, errno), abort()))

static std::atomic<bool> is_over;

APART long leaf(long value) {
    return value * 3 + 1;
}

APART double scale(double value, double factor) {
    return value * factor + 0.5;
}

APART void batch(void) {
    errno = EDOM;
    long sum = 0;
    double total = 0;
    for (long i = 0; i < 500; i++) {
        sum += leaf(i);
        total += scale((double)i, 2);
    }
    CHECK(sum == 374750 && total == 249750 && errno == EDOM);
}

APART void allocate(void) {
    for (long size = 1; size < 40000; size *= 3) {
        std::vector<long> numbers(size);
        std::iota(numbers.begin(), numbers.end(), 1);
        CHECK(std::accumulate(numbers.begin(), numbers.end(), 0L) == size * (size + 1) / 2);
    }
}

struct Counted {
    int &count;
    ~Counted() {
        count++;
    }
};

APART void descend(int depth, int &destroyed) {
    Counted counted{destroyed};
    if (depth == 0)
        throw std::runtime_error(std::string(40, 'x'));
    descend(depth - 1, destroyed);
}

APART void jump_back(jmp_buf point) {
    longjmp(point, 7);
}

APART void throw_and_jump(void) {
    int destroyed = 0;
    try {
        descend(4, destroyed);
    } catch (const std::runtime_error &error) {
        destroyed += std::string(error.what()).size();
    }
    CHECK(destroyed == 45);
    jmp_buf point;
    if (setjmp(point) != 7)
        jump_back(point);
}

APART void load(void) {
    void *library = dlopen("libresolv.so.2", RTLD_NOW);
    CHECK(library && dlsym(library, "ns_get16") && dlclose(library) == 0);
    usleep(1000);
}

APART void spawn(void) {
    std::thread(batch).join();
    pid_t child = fork();
    if (child == 0)
        _exit(leaf(2));
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 7);
    usleep(20000);
}

APART void on_signal(int) {
    CHECK(leaf(5) == 16);
}

APART void be_interrupted(void) {
    raise(SIGUSR1);
    batch();
    usleep(200);
}

static double seconds(void) {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

APART void wait_in_every_way(void) {
    static int set = epoll_create1(0);
    const timespec span = {0, 20000000};
    epoll_event event;
    sigset_t never;
    sigemptyset(&never);
    sigaddset(&never, SIGUSR2);
    double start = seconds();
    CHECK(epoll_wait(set, &event, 1, 20) == 0);
    CHECK(nanosleep(&span, nullptr) == 0);
    CHECK(poll(nullptr, 0, 20) == 0);
    CHECK(sigtimedwait(&never, nullptr, &span) == -1 && errno == EAGAIN);
    CHECK(seconds() - start >= 0.08);
}

APART void repeat(void (*work)(void)) {
    for (unsigned round = 1; !is_over; round++) {
        work();
        if (round % 32 == 0)
            usleep(2000); // leaves a processor for the rest of the test
    }
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, nullptr, &mask);
    CHECK(sigisemptyset(&mask));
}

APART void await_input(void) {
    char byte;
    CHECK(read(STDIN_FILENO, &byte, 1) == 0);
}

int main() {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    signal(SIGUSR1, on_signal);
    char **environment = environ;
    std::vector<std::thread> threads;
    for (auto work :
         {batch, allocate, throw_and_jump, load, spawn, be_interrupted, wait_in_every_way})
        threads.emplace_back(repeat, work);
    puts("ready");
    fflush(stdout);
    await_input();
    is_over = true;
    for (auto &thread : threads)
        thread.join();
    CHECK(environ == environment);
    puts("ok");
}
