#include "calls/perf_map.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/binary.h"

/* Files are stamped by a coarse clock; and a process may write its map after its last sample. */
static const int64_t STAMP_SLACK_NS = 20000000;
static const int64_t UNSEEN_LIFE_NS = 5000000000;

static uint64_t real_time_ns(const Process *process, uint64_t ticks) {
    const Trace *trace = process->trace;
    return trace->file->header.start_realtime_ns + trace_clock_time(&trace->clock, ticks) -
           trace->clock.first_ns;
}

/* Anyone can write in /tmp, and pids are reused. Returns NULL if the file is the process's own. */
static const char *reason_to_refuse(const Process *process, const struct stat *status) {
    uint64_t written_ns = file_mtime_ns(status);
    if (!S_ISREG(status->st_mode))
        return "it is not a regular file";
    if (status->st_uid != process->uid)
        return "it belongs to another user than the traced one";
    if (written_ns + STAMP_SLACK_NS < real_time_ns(process, process->start_ticks))
        return "it is older than the process";
    if (!process->info.running &&
        written_ns > real_time_ns(process, process->last_seen_ticks) + UNSEEN_LIFE_NS)
        return "it was written after the process had ended";
    return NULL;
}

/* "START SIZE NAME", in hexadecimal with or without 0x. */
static void read_line(Process *process, char *line) {
    char *rest = NULL;
    FtCodeRecord record = {.start = g_ascii_strtoull(line, &rest, 16)};
    record.size = g_ascii_strtoull(rest, &rest, 16);
    if (record.size && g_ascii_isspace(*rest) && *g_strstrip(rest))
        process_add_code(process, &record, rest);
}

/* A last line without its end is still being written. */
static void read_new_lines(Process *process, FILE *file) {
    g_autofree char *line = NULL;
    size_t room = 0;
    fseeko(file, process->perf_map.offset, SEEK_SET);
    for (ssize_t length; (length = getline(&line, &room, file)) > 0 && line[length - 1] == '\n';) {
        process->perf_map.offset += length;
        read_line(process, line);
    }
}

/* The JVM writes its map anew each time, where node appends. The end of the part that was read
 * shows which. */
static uint32_t hash_before(FILE *file, off_t offset) {
    char bytes[256] = "";
    off_t start = MAX(offset - (off_t)sizeof bytes + 1, 0);
    return pread(fileno(file), bytes, offset - start, start) > 0 ? g_str_hash(bytes) : 0;
}

static void read_file(Process *process, FILE *file) {
    PerfMapPosition *position = &process->perf_map;
    if (hash_before(file, position->offset) != position->hash)
        position->offset = 0;
    read_new_lines(process, file);
    position->hash = hash_before(file, position->offset);
}

/* NULL unless it is the very file that was judged. */
static FILE *open_judged(const char *path, const struct stat *judged) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    struct stat status;
    if (fstat(fd, &status) == 0 && status.st_ino == judged->st_ino &&
        status.st_uid == judged->st_uid && S_ISREG(status.st_mode))
        return fdopen(fd, "r");
    close(fd);
    return NULL;
}

void perf_map_read(Process *process) {
    const ProcessInfo *info = &process->info;
    g_autofree char *path = g_strdup_printf("/tmp/perf-%u.map", info->pid);
    struct stat status;
    if (!process->address_sampling.source || info->exited || process->replaced ||
        strcmp(info->host, g_get_host_name()) != 0 || lstat(path, &status) != 0)
        return;
    const char *reason = reason_to_refuse(process, &status);
    FILE *file = reason ? NULL : open_judged(path, &status);
    if (!file) {
        process_note(process, "%s was not used for the names of generated code: %s.", path,
                     reason ? reason : "it cannot be read");
        return;
    }
    read_file(process, file);
    fclose(file);
    if (!info->running)
        process_note(process,
                     "Generated code is named from %s, which the process did not live to copy "
                     "into the trace. --export profile keeps the names.",
                     path);
}
