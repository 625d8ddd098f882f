#include "base/fork_wiped.h"

#include <string.h>
#include <sys/mman.h>

ForkWiped fork_wiped;

void fork_wiped_prepare(void) {
    SYSTEM_CALL(madvise, &fork_wiped, sizeof fork_wiped, MADV_WIPEONFORK);
}

void fork_wiped_clear(void) {
    memset(&fork_wiped, 0, offsetof(ForkWiped, lock) + sizeof fork_wiped.lock);
}
