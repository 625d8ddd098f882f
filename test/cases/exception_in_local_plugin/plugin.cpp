// Throws and catches within itself.
#define NOINLINE __attribute__((noinline))

extern "C" NOINLINE void fail() {
    throw 1;
}

extern "C" inline __attribute__((always_inline)) void work() {
    fail();
}

extern "C" NOINLINE int recover() {
    return 1;
}

extern "C" int plugin_run() {
    int caught = 0;
    for (int i = 0; i < 6; i++) {
        try {
            work();
        } catch (int) {
            caught += recover();
        }
    }
    return caught;
}
