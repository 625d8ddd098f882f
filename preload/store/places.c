#include "store/places.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>

#include "base/text.h"
#include "store/lineage.h"

typedef enum {
    HOLDS_NOTHING, /* there is no file, or an empty one */
    HOLDS_FINISHED_TRACE,
    HOLDS_RUNNING_TRACE,
    HOLDS_OTHER,
} Contents;

/* The stack may be too small for these. */
static char chars[PATH_MAX], other_chars[PATH_MAX];
static FtFileHeader found;

static const char *place_path(Text text, const char *path, Place place, uint64_t run) {
    static const char *const suffixes[] = {"", ".old", ".older", "."};
    TEXT_ADD(&text, path, suffixes[place]);
    if (place == PLACE_DISPLACED)
        text_add_number(&text, run, 16);
    return text.chars;
}

static bool read_header(int fd, FtFileHeader *header) {
    return system_read_at(fd, header, sizeof *header, 0) >= FT_SHORTEST_HEADER &&
           memcmp(header->magic, FT_FILE_MAGIC, sizeof header->magic) == 0;
}

int places_open(const char *path, Place place, uint64_t run, FtFileHeader *header) {
    int fd = system_open(place_path(TEXT_IN(chars), path, place, run), O_RDWR | O_NONBLOCK);
    if (fd < 0 || (read_header(fd, header) && header->version == FT_VERSION))
        return fd;
    system_close(fd);
    return -ENOENT;
}

/* Writers hold a shared flock. A script holds none between two of its programs. */
static bool is_running(int fd, const FtFileHeader *header) {
    return SYSTEM_CALL(flock, fd, LOCK_EX | LOCK_NB) == -EWOULDBLOCK ||
           lineage_leader_is_alive(header);
}

/* Leaves a trace's header in `found`. */
static Contents inspect(const char *path) {
    struct statx status;
    long error =
        SYSTEM_CALL(statx, AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, &status);
    if (error || !S_ISREG(status.stx_mode))
        return error == -ENOENT ? HOLDS_NOTHING : HOLDS_OTHER;
    if (status.stx_size == 0)
        return HOLDS_NOTHING;
    int fd = system_open(path, O_RDONLY | O_NONBLOCK);
    Contents contents = !read_header(fd, &found) ? HOLDS_OTHER
                        : is_running(fd, &found) ? HOLDS_RUNNING_TRACE
                                                 : HOLDS_FINISHED_TRACE;
    SYSTEM_CALL(flock, fd, LOCK_UN); /* a child forked meanwhile shares the descriptor */
    system_close(fd);
    return contents;
}

static int rename_file(const char *from, const char *to) {
    return (int)SYSTEM_CALL(renameat, AT_FDCWD, from, AT_FDCWD, to);
}

/* Gives a name that no other file has, which is that of the run if it is free. */
static const char *displaced_path(const char *path, uint64_t run) {
    struct statx status;
    while (system_stat(place_path(TEXT_IN(other_chars), path, PLACE_DISPLACED, run), &status) == 0)
        run++;
    return other_chars;
}

/* False if what is at `old` has to stay. */
static bool vacate(const char *path, const char *old) {
    Contents contents = inspect(old);
    if (contents == HOLDS_OTHER)
        return false;
    if (contents != HOLDS_RUNNING_TRACE) {
        /* Renaming over a file makes ext4 write out at once. */
        SYSTEM_CALL(unlinkat, AT_FDCWD, old, 0);
        return true;
    }
    if (rename_file(old, displaced_path(path, found.run)) != 0)
        return false;
    COMPLAIN("an earlier run is still writing its trace, which is now ", other_chars);
    return true;
}

/* Renames, and never truncates: another run may have the file mapped. */
int places_clear(const char *path) {
    Place place = PLACE_OLD;
    while (place < PLACE_DISPLACED && !vacate(path, place_path(TEXT_IN(chars), path, place, 0)))
        place++;
    int fd = system_open(path, O_RDONLY | O_NONBLOCK);
    char first;
    bool is_trace = read_header(fd, &found);
    bool is_foreign = !is_trace && system_read_at(fd, &first, 1, 0) != 0;
    system_close(fd);
    const char *target = place < PLACE_DISPLACED
                             ? chars
                             : displaced_path(path, is_trace ? found.run : system_random());
    int error = rename_file(path, target);
    if (!error && (is_foreign || place == PLACE_DISPLACED))
        COMPLAIN("the file that was at ", path, " is now ", target);
    return error;
}

int places_may_overwrite(const char *path) {
    struct statx status;
    if (system_stat(path, &status) != 0 || !S_ISREG(status.stx_mode) || status.stx_size == 0)
        return 0;
    int fd = system_open(path, O_RDONLY | O_NONBLOCK);
    int error = fd < 0                                                      ? fd
                : !read_header(fd, &found)                                  ? -EEXIST
                : SYSTEM_CALL(flock, fd, LOCK_EX | LOCK_NB) == -EWOULDBLOCK ? -EBUSY
                                                                            : 0;
    SYSTEM_CALL(flock, fd, LOCK_UN);
    system_close(fd);
    return error;
}
