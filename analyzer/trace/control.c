#include "trace/control.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

bool control_check_owner(const TraceFile *file, GError **error) {
    struct stat status;
    if (fstat(file->fd, &status) == 0 && (status.st_uid == geteuid() || geteuid() == 0))
        return true;
    return fail(error, "%s belongs to another user, and only its owner may control it", file->path);
}

/* Each writer holds a shared lock. */
static bool has_writers(const TraceFile *file) {
    if (flock(file->fd, LOCK_EX | LOCK_NB) != 0)
        return true;
    flock(file->fd, LOCK_UN);
    return false;
}

static void send_command(uint32_t *control, bool paused) {
    uint32_t old = __atomic_load_n(control, __ATOMIC_RELAXED), new;
    do {
        uint32_t steps = old / FT_CONTROL_STEP % (UINT32_MAX / FT_CONTROL_STEP) + 1;
        new = steps *FT_CONTROL_STEP | FT_CONTROL_LISTENING | paused *FT_CONTROL_PAUSED;
    } while (!__atomic_compare_exchange_n(control, &old, new, false, __ATOMIC_SEQ_CST,
                                          __ATOMIC_RELAXED));
}

bool control_set_paused(const TraceFile *file, bool paused, GError **error) {
    if (!control_check_owner(file, error))
        return false;
    if (!has_writers(file))
        return fail(error, "no program is recording into %s any more", file->path);
    if (!(file->header.control & FT_CONTROL_LISTENING))
        return fail(error,
                    "the program that writes %s takes no commands: its libftrace.so is older, or "
                    "the file system cannot share the file's memory",
                    file->path);
    g_autofree char *same_file = g_strdup_printf("/proc/self/fd/%d", file->fd);
    int fd = open(same_file, O_RDWR | O_CLOEXEC);
    FtFileHeader *header =
        fd < 0 ? MAP_FAILED : mmap(NULL, sizeof *header, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    int cause = errno;
    if (fd >= 0)
        close(fd);
    if (header == MAP_FAILED)
        return fail(error, "cannot write to %s: %s", file->path, g_strerror(cause));
    send_command(&header->control, paused);
    munmap(header, sizeof *header);
    return true;
}
