#include "entry/attach_forks.h"

#include <pthread.h>

#include "base/late.h"

static LASTING struct {
    uint32_t are_held_back;
    uint32_t under_way;
} forks;

/* Not a sleep of the kinds that overwrite what the kernel keeps of a borrowed thread's own. */
static void await_zero(const uint32_t *word) {
    enum { MOST_WAITS = 30000, WAIT_NS = 1000000 };
    for (int i = 0; i < MOST_WAITS && __atomic_load_n(word, __ATOMIC_SEQ_CST); i++)
        SYSTEM_CALL(pselect6, 0, NULL, NULL, NULL, &(struct timespec){.tv_nsec = WAIT_NS}, NULL);
}

static void after_fork(void) {
    __atomic_sub_fetch(&forks.under_way, 1, __ATOMIC_SEQ_CST);
}

static void before_fork(void) {
    __atomic_add_fetch(&forks.under_way, 1, __ATOMIC_SEQ_CST);
    if (!__atomic_load_n(&forks.are_held_back, __ATOMIC_SEQ_CST))
        return;
    after_fork();
    await_zero(&forks.are_held_back);
    __atomic_add_fetch(&forks.under_way, 1, __ATOMIC_SEQ_CST);
}

static void in_child(void) {
    forks.are_held_back = forks.under_way = 0;
}

void forks_prepare(void) {
    static LASTING bool is_prepared;
    if (!is_prepared)
        is_prepared = pthread_atfork(before_fork, after_fork, in_child) == 0;
}

void forks_hold_back(void) {
    __atomic_store_n(&forks.are_held_back, 1, __ATOMIC_SEQ_CST);
    await_zero(&forks.under_way);
}

void forks_let_go(void) {
    __atomic_store_n(&forks.are_held_back, 0, __ATOMIC_SEQ_CST);
}
