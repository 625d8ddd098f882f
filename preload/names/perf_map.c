#include "names/perf_map.h"

#include <fcntl.h>

#include "store/records.h"

static uint64_t read_hex(const char **cursor) {
    *cursor += strspn(*cursor, " \t");
    if (strncmp(*cursor, "0x", 2) == 0)
        *cursor += 2;
    return text_read_number(cursor, 16);
}

static void copy_line(char *line, void *unused) {
    (void)unused;
    const char *cursor = line;
    FtCodeRecord record = {0};
    record.start = read_hex(&cursor);
    record.size = read_hex(&cursor);
    line[strcspn(line, "\r")] = '\0';
    if (record.size && *cursor == ' ')
        RECORD(FT_RECORD_CODE, record, cursor + 1);
}

/* Anyone can write in /tmp, and an earlier process may have had this pid. */
static bool is_own(const struct statx *status, uint64_t start_realtime_ns) {
    uint64_t written_ns =
        (uint64_t)status->stx_mtime.tv_sec * NS_PER_SECOND + status->stx_mtime.tv_nsec;
    return S_ISREG(status->stx_mode) && status->stx_uid == system_user() &&
           written_ns >= start_realtime_ns;
}

void perf_map_copy(long pid, uint64_t start_realtime_ns) {
    char path[64];
    Text text = TEXT_IN(path);
    TEXT_ADD(&text, "/tmp/perf-");
    text_add_number(&text, (uint64_t)pid, 10);
    TEXT_ADD(&text, ".map");
    struct statx status;
    int fd = system_open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    if (fd >= 0 && system_fstat(fd, &status) == 0 && is_own(&status, start_realtime_ns))
        text_read_lines(fd, copy_line, NULL);
    system_close(fd);
}
