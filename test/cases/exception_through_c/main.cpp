// Throws from a callback of a C library.
#include <cstdio>

#define NOINLINE __attribute__((noinline))

extern "C" void sort_pair(void (*callback)());

static int caught;

extern "C" void refuse() {
    throw 1;
}

extern "C" NOINLINE void recover() {
    caught++;
}

extern "C" NOINLINE void attempt() {
    try {
        sort_pair(refuse);
    } catch (int) {
        recover();
    }
}

int main() {
    for (int i = 0; i < 5; i++)
        attempt();
    std::printf("caught %d\n", caught);
}
