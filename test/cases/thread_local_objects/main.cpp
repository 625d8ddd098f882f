// One thread returns and one calls pthread_exit.
#include <cstdio>
#include <pthread.h>

#define NOINLINE __attribute__((noinline))

extern "C" NOINLINE void release() {
    std::puts("released");
}

struct Resource {
    int uses = 0;
    __attribute__((no_instrument_function)) ~Resource() {
        release();
    }
};

extern "C" NOINLINE void touch() {
    thread_local Resource resource;
    resource.uses++;
}

extern "C" void *worker(void *leave_early) {
    touch();
    if (leave_early)
        pthread_exit(nullptr);
    return nullptr;
}

int main() {
    pthread_t thread;
    for (int i = 0; i < 2; i++) {
        pthread_create(&thread, nullptr, worker, i ? &thread : nullptr);
        pthread_join(thread, nullptr);
    }
    touch();
}
