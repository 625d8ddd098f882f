// Unwinds through patched frames in every way, and prints how many destructors ran each time.
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <pthread.h>
#include <unistd.h>

#define FUNCTION extern "C" __attribute__((noinline))

static volatile int destroyed, is_waiting;

struct Guard {
    ~Guard() {
        destroyed = destroyed + 1;
    }
};

FUNCTION void raise_error() {
    throw 7;
}

// Starts with a call, which is moved.
FUNCTION void call_first() {
    raise_error();
    __asm__ volatile("");
}

static void (*volatile innermost)();

FUNCTION void descend(int depth) {
    Guard guard;
    if (depth)
        descend(depth - 1);
    else
        innermost();
}

FUNCTION void wait_forever() {
    for (;;) {
        is_waiting = 1;
        pause();
    }
}

static volatile long spins;

FUNCTION void spin_once() {
    spins = spins + 1;
}

FUNCTION void spin_forever() {
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr);
    for (;;) {
        spin_once();
        is_waiting = 1;
    }
}

static void *run(void *) {
    descend(2);
    return nullptr;
}

static void cancel_in(void (*function)()) {
    pthread_t thread;
    innermost = function;
    is_waiting = 0;
    pthread_create(&thread, nullptr, run, nullptr);
    while (!is_waiting)
        usleep(100);
    pthread_cancel(thread);
    pthread_join(thread, nullptr);
}

static std::jmp_buf back;

static void report(const char *what) {
    std::printf("%s %d\n", what, destroyed);
    destroyed = 0;
}

int main(int count, char **) {
    innermost = call_first;
    try {
        descend(2);
    } catch (int) {
        report("throw");
    }
    innermost = [] { std::longjmp(back, 1); };
    if (!setjmp(back))
        descend(2);
    report("longjmp");
    if (count > 1) {
        cancel_in(wait_forever);
        report("cancel");
        for (int i = 0; i < 30; i++)
            cancel_in(spin_forever);
        report("asynchronous");
    }
}
