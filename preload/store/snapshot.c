#include "store/snapshot.h"

#include <errno.h>
#include <fcntl.h>

#include "base/lock.h"
#include "store/descriptor.h"
#include "store/places.h"

static int copy_to(void *path) {
    static union {
        FtFileHeader header;
        char bytes[64 * 1024];
    } buffer;
    struct statx from, to;
    int source = descriptor_get();
    if (source < 0 || system_fstat(source, &from) < 0 || !S_ISREG(from.stx_mode))
        return -ESPIPE;
    if (system_stat(path, &to) == 0 && system_same_file(&from, &to))
        return -EINVAL;
    int refusal = places_may_overwrite(path);
    int target = refusal ? refusal : system_open(path, O_WRONLY | O_CREAT | O_TRUNC);
    long result = target;
    for (uint64_t at = 0; result >= 0;) {
        long got = result = system_read_at(source, &buffer, sizeof buffer, at);
        if (got <= 0)
            break;
        if (at == 0 && buffer.header.size >= sizeof buffer.header)
            buffer.header.control = FT_CONTROL_SNAPSHOT;
        result = system_write(target, &buffer, (size_t)got, -1);
        at += (uint64_t)got;
    }
    system_close(target);
    return (int)result;
}

int snapshot_write(const char *path) {
    lock_acquire(); /* no thread reuses a block of its ring meanwhile */
    int result = descriptor_borrow(copy_to, (void *)path);
    lock_release();
    return result;
}
