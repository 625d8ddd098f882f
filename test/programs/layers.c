/* A small fixed call tree for filters: one slow call among many quick ones. */
#include <unistd.h>

static volatile int total;

static void util_copy(void) {
    total++;
}

static void util_hash(void) {
    util_copy();
}

static void next_token(void) {
    util_copy();
}

static void parse(void) {
    for (int i = 0; i < 100; i++)
        next_token();
    util_hash();
}

static void util_wait(void) {
    usleep(150000);
}

static void store(void) {
    util_hash();
    util_wait();
}

int main(void) {
    for (int i = 0; i < 3; i++)
        parse();
    store();
    return 0;
}
