#include "base/lock.h"

#include <linux/futex.h>

#include "base/fork_wiped.h"
#include "base/task.h"

void lock_acquire(void) {
    uint32_t expected = 0;
    if (task_current()->lock_depth++ > 0 ||
        __atomic_compare_exchange_n(&fork_wiped.lock, &expected, 1, false, __ATOMIC_ACQUIRE,
                                    __ATOMIC_RELAXED))
        return;
    while (__atomic_exchange_n(&fork_wiped.lock, 2, __ATOMIC_ACQUIRE) != 0)
        SYSTEM_CALL(futex, &fork_wiped.lock, FUTEX_WAIT_PRIVATE, 2, NULL);
}

void lock_release(void) {
    if (--task_current()->lock_depth == 0 &&
        __atomic_exchange_n(&fork_wiped.lock, 0, __ATOMIC_RELEASE) == 2)
        SYSTEM_CALL(futex, &fork_wiped.lock, FUTEX_WAKE_PRIVATE, 1);
}
