#include "store/lineage.h"

#include <errno.h>

#include "base/clock.h"
#include "base/text.h"

typedef struct {
    bool is_zombie;
    uint64_t parent, start;
} Status;

/* False if the process is gone. */
static bool read_status(uint64_t pid, Status *status) {
    enum { STATE_FIELD = 3, PARENT_FIELD = 4, START_FIELD = 22 };
    static char fields[1024];
    char chars[40];
    Text path = TEXT_IN(chars);
    TEXT_ADD(&path, "/proc/");
    text_add_number(&path, pid, 10);
    TEXT_ADD(&path, "/stat");
    system_read_file(path.chars, fields, sizeof fields);
    const char *cursor = strrchr(fields, ')');
    for (int field = STATE_FIELD; cursor && (cursor = strchr(cursor, ' ')); field++) {
        cursor++;
        if (field == STATE_FIELD)
            status->is_zombie = *cursor == 'Z';
        if (field == PARENT_FIELD)
            status->parent = text_read_number(&cursor, 10);
        if (field == START_FIELD) {
            status->start = text_read_number(&cursor, 10);
            return true;
        }
    }
    return false;
}

uint64_t lineage_start_of(uint32_t pid) {
    Status status = {0};
    read_status(pid, &status);
    return status.start;
}

static bool exists(long pid) {
    return SYSTEM_CALL(kill, pid, 0) != -ESRCH;
}

static bool is_of_this_boot(const FtFileHeader *header) {
    return header->start.ns <= clock_ns(CLOCK_MONOTONIC);
}

bool lineage_holds_creator(const FtFileHeader *header) {
    if (!exists(header->creator_pid))
        return false;
    Status status = {0};
    for (uint64_t pid = (uint64_t)SYSTEM_CALL(getpid); read_status(pid, &status);
         pid = status.parent)
        if (pid == header->creator_pid)
            return status.start == header->creator_start && is_of_this_boot(header);
    return false;
}

bool lineage_leader_is_alive(const FtFileHeader *header) {
    long leader = (int32_t)header->leader_pid;
    Status status = {0};
    if (leader <= 0 || !is_of_this_boot(header))
        return false;
    if (!exists(leader))
        return leader > 1 && exists(-leader);
    /* One that began after the file's creator has only been given the same pid. */
    return read_status((uint64_t)leader, &status) && !status.is_zombie &&
           status.start <= header->creator_start;
}
