#include "store/run.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/utsname.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/settings.h"
#include "base/text.h"
#include "store/lineage.h"
#include "store/places.h"
#include "store/volume.h"

/* Its value is RUN:OUTPUT:LEADER:DIRECTORY: the run's id, a hash of FTRACE_OUTPUT, the pid of its
 * first process, and where it began. */
#define RUN_VARIABLE "FTRACE_RUN"

static uint64_t run_id;
static uint64_t output_hash;
static uint32_t leader_pid;
static bool inherited;
static int adopted_fd = -1;
static char directory[PATH_MAX];

/* The lock guards these: the stack may be too small for them. */
static char scratch[PATH_MAX], other_scratch[PATH_MAX];

/* A descendant that names another output starts a run of its own. */
static bool inherit(const char *value) {
    run_id = text_read_number(&value, 16);
    if (*value++ != ':' || text_read_number(&value, 16) != output_hash || *value++ != ':')
        return false;
    leader_pid = (uint32_t)text_read_number(&value, 16);
    if (*value++ != ':')
        return false;
    TEXT_ADD(&TEXT_IN(directory), value);
    return true;
}

void run_join(void) {
    const char *output = settings_variable("FTRACE_OUTPUT");
    const char *value = settings_variable(RUN_VARIABLE);
    output_hash = text_hash(output ? output : "");
    inherited = value && inherit(value);
    if (!inherited) {
        run_id = system_random();
        leader_pid = (uint32_t)SYSTEM_CALL(getpid);
        if (SYSTEM_CALL(getcwd, directory, sizeof directory) < 0)
            TEXT_ADD(&TEXT_IN(directory), ".");
    }
    settings_read(directory, !inherited);
}

/* Not setenv(): that allocates, and bash defines its own, which does nothing this early. */
void run_publish(void) {
    if (inherited || !environ)
        return;
    size_t count = 0, kept = 0;
    while (environ[count])
        count++;
    Text entry = TEXT_IN(scratch);
    TEXT_ADD(&entry, RUN_VARIABLE "=");
    size_t prefix = entry.length;
    text_add_number(&entry, run_id, 16);
    TEXT_ADD(&entry, ":");
    text_add_number(&entry, output_hash, 16);
    TEXT_ADD(&entry, ":");
    text_add_number(&entry, leader_pid, 16);
    TEXT_ADD(&entry, ":", directory);
    char **entries = arena_allocate((count + 2) * sizeof *entries);
    if (!entries)
        return;
    for (size_t i = 0; i < count; i++)
        if (strncmp(environ[i], entry.chars, prefix) != 0)
            entries[kept++] = environ[i];
    entries[kept] = arena_copy(entry.chars, entry.length);
    environ = entries;
}

static void add_placeholder(Text *path, char letter) {
    struct utsname names = {0};
    if (letter == 'p') {
        text_add_number(path, (uint64_t)SYSTEM_CALL(getpid), 10);
    } else if (letter == 'h') {
        SYSTEM_CALL(uname, &names);
        TEXT_ADD(path, names.nodename);
    } else if (letter == 'e') {
        system_read_link("/proc/self/exe", scratch, sizeof scratch);
        TEXT_ADD(path, text_file_name(scratch));
    } else {
        TEXT_ADD(path, "%");
    }
}

const char *run_output_path(void) {
    static char expanded[PATH_MAX];
    Text path = TEXT_IN(expanded);
    if (settings.output[0] != '/')
        TEXT_ADD(&path, directory, "/");
    for (const char *at = settings.output; *at; at++)
        if (at[0] == '%' && at[1] && strchr("phe%", at[1]))
            add_placeholder(&path, *++at);
        else
            text_add_bytes(&path, at, 1);

    /* A symbolic link to a file stays, and its target is what gets replaced. */
    struct statx status;
    int fd = system_open(expanded, O_PATH);
    if (fd >= 0 && system_fstat(fd, &status) == 0 && S_ISREG(status.stx_mode) && status.stx_nlink) {
        Text link = TEXT_IN(other_scratch);
        TEXT_ADD(&link, "/proc/self/fd/");
        text_add_number(&link, (uint64_t)fd, 10);
        system_read_link(link.chars, scratch, sizeof scratch);
        if (scratch[0] == '/')
            TEXT_ADD(&TEXT_IN(expanded), scratch);
    }
    system_close(fd);
    return expanded;
}

static int find_trace(const char *path, uint64_t id, FtFileHeader *header) {
    int error = -ENOENT;
    for (Place place = PLACE_CURRENT; place < PLACE_COUNT; place++) {
        int fd = places_open(path, place, id, header);
        /* A program may have dropped FTRACE_RUN from its child's environment. */
        if (fd >= 0 && (header->run == id ||
                        (place == PLACE_CURRENT && !inherited && lineage_holds_creator(header)))) {
            SYSTEM_CALL(flock, fd, LOCK_SH | LOCK_NB);
            return fd;
        }
        if (fd >= 0)
            system_close(fd);
        else if (place == PLACE_CURRENT)
            error = fd;
    }
    return error;
}

int run_reopen(const char *path, uint64_t id) {
    static FtFileHeader header;
    int fd = find_trace(path, id, &header);
    if (fd >= 0 && !header.end)
        SYSTEM_CALL(fcntl, fd, F_SETFL, O_APPEND);
    return fd;
}

static void fill_header(FtFileHeader *header, uint64_t end) {
    *header = (FtFileHeader){
        .version = FT_VERSION,
        .size = sizeof *header,
        .run = run_id,
        .clock = settings.monotonic_clock ? FT_CLOCK_MONOTONIC : clock_choose(),
        .creator_pid = (uint32_t)SYSTEM_CALL(getpid),
        .end = end,
        .leader_pid = leader_pid,
    };
    memcpy(header->magic, FT_FILE_MAGIC, sizeof header->magic);
    header->creator_start = lineage_start_of(header->creator_pid);
    clock_adopt(header->clock, header->start);
    header->start = clock_sync();
    header->start_realtime_ns = clock_ns(CLOCK_REALTIME);
    header->checksum = ft_checksum(header, offsetof(FtFileHeader, checksum), 0);
}

static int begin_trace(int fd, const char *path, FtFileHeader *header) {
    SYSTEM_CALL(flock, fd, LOCK_SH | LOCK_NB);
    fill_header(header, volume_prepare_mappings(fd) ? sizeof *header : 0);
    int error = system_write(fd, header, sizeof *header, 0);
    if (error)
        system_close(fd);
    else if (!header->end)
        COMPLAIN(path, " cannot be mapped safely, so a process that is killed will lose its latest "
                       "calls; set FTRACE_OUTPUT to another disk to keep them");
    return error ? error : fd;
}

static int create_trace(const char *path, FtFileHeader *header) {
    struct statx status;
    int error = system_stat(path, &status) == 0 ? places_clear(path) : 0;
    int fd = error ? error : system_open(path, O_RDWR | O_CREAT);
    return fd < 0 ? fd : begin_trace(fd, path, header);
}

/* Keeps two processes from both creating the file. The program itself may hold this lock for as
 * long as it likes, so the wait is bounded. */
static int lock_directory(const char *path) {
    enum { ATTEMPTS = 1000 };
    const struct timespec interval = {.tv_nsec = 200000};
    Text parent = TEXT_IN(scratch);
    text_add_bytes(&parent, path, (size_t)(text_file_name(path) - path));
    int fd = system_open(parent.chars, O_RDONLY | O_DIRECTORY);
    for (int i = 0; i < ATTEMPTS && SYSTEM_CALL(flock, fd, LOCK_EX | LOCK_NB) == -EWOULDBLOCK; i++)
        SYSTEM_CALL(nanosleep, &interval, NULL);
    return fd;
}

static int open_stream(const char *path, FtFileHeader *header) {
    fill_header(header, 0);
    return system_open(path, O_WRONLY | O_APPEND | O_NONBLOCK);
}

void run_adopt(int fd) {
    adopted_fd = fd;
}

int run_open(const char *path, FtFileHeader *header) {
    struct statx status;
    if (adopted_fd >= 0) {
        int fd = (int)SYSTEM_CALL(fcntl, adopted_fd, F_DUPFD_CLOEXEC, 0);
        adopted_fd = -1;
        leader_pid = 0; /* the process outlives this recording */
        return fd < 0 ? fd : begin_trace(fd, path, header);
    }
    if (system_stat(path, &status) == 0 && !S_ISREG(status.stx_mode))
        return open_stream(path, header);
    int lock = lock_directory(path);
    int fd = find_trace(path, run_id, header);
    /* A descendant that has given up the right to write the run's file must not replace it. */
    if (fd == -ENOENT || (fd < 0 && !inherited))
        fd = create_trace(path, header);
    if (fd >= 0 && !header->end)
        SYSTEM_CALL(fcntl, fd, F_SETFL, O_APPEND);
    SYSTEM_CALL(flock, lock, LOCK_UN); /* a child forked meanwhile shares the descriptor */
    system_close(lock);
    return fd;
}
