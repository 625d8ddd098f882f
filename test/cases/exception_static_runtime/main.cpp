// The sixth level throws and the second catches; every level has a destructor to run.
#include <cstdio>

#define NOINLINE __attribute__((noinline))

static int caught, released;

extern "C" NOINLINE void release() {
    volatile char scratch[2048];
    scratch[0] = 1;
    released += scratch[0];
}

extern "C" NOINLINE void recover() {
    caught++;
}

struct Guard {
    __attribute__((no_instrument_function)) ~Guard() {
        release();
    }
};

extern "C" NOINLINE void dive(int level) {
    Guard guard;
    if (level == 6)
        throw level;
    if (level != 2)
        return dive(level + 1);
    try {
        dive(level + 1);
    } catch (int) {
        recover();
    }
}

int main() {
    for (int i = 0; i < 10; i++)
        dive(1);
    std::printf("caught %d, released %d\n", caught, released);
}
