// Under clang no exit hook runs for the frames that an exception leaves.
#include <cstdio>

#define INLINE static inline __attribute__((always_inline))

#define SEPARATE extern "C" __attribute__((noinline))
#define INLINED extern "C" inline __attribute__((always_inline))

static int caught, passed;

SEPARATE void fail() {
    throw 1;
}

INLINED void check(int value) {
    if (value % 3 == 1)
        throw 2;
    if (value % 3 == 2)
        fail();
}

INLINED void parse(int value) {
    check(value);
    passed++;
}

INLINED void recover() {
    caught++;
}

INLINED void attempt(int value) {
    try {
        parse(value);
    } catch (int) {
        recover();
    }
}

INLINED void tally() {
    std::printf("caught %d, passed %d\n", caught, passed);
}

SEPARATE void run() {
    for (int i = 0; i < 30; i++)
        attempt(i);
    tally();
}

int main() {
    run();
}
