#include "trace/trace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "trace/not_a_trace.h"

size_t trace_file_read(const TraceFile *file, uint64_t offset, void *buffer, size_t size) {
    size_t done = 0;
    while (done < size) {
        ssize_t got = pread(file->fd, (char *)buffer + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            break;
    }
    return done;
}

static bool has_file_magic(const FtFileHeader *header) {
    return memcmp(header->magic, FT_FILE_MAGIC, sizeof header->magic) == 0;
}

bool file_header_is_valid(const FtFileHeader *header) {
    return has_file_magic(header) && header->size >= FT_SHORTEST_HEADER &&
           header->checksum == ft_checksum(header, offsetof(FtFileHeader, checksum), 0);
}

bool chunk_header_is_valid(const FtChunk *header) {
    return header->magic == FT_CHUNK_MAGIC && header->size_check == ft_size_check(header->size) &&
           header->size <= FT_MAX_CHUNK_SIZE && header->size % FT_ALIGNMENT == 0;
}

bool trace_file_read_payload(const TraceFile *file, uint64_t offset, const FtChunk *header,
                             void *payload, size_t size) {
    if (trace_file_read(file, offset + sizeof *header, payload, size) != size)
        return false;
    if (header->checksum)
        return header->checksum == ft_chunk_checksum(header, payload);
    /* A writer changes a live chunk's identity before it empties it. */
    FtChunk now;
    return trace_file_read(file, offset, &now, sizeof now) == sizeof now &&
           memcmp(&now, header, offsetof(FtChunk, checksum)) == 0;
}

static bool is_chunk_at(const TraceFile *file, uint64_t offset) {
    FtChunk chunk;
    return trace_file_read(file, offset, &chunk, sizeof chunk) == sizeof chunk &&
           chunk_header_is_valid(&chunk);
}

static size_t read_header_bytes(const TraceFile *file, FtFileHeader *header) {
    size_t size = trace_file_read(file, 0, header, sizeof *header);
    if (size < sizeof *header || header->size < sizeof *header)
        header->control = 0;
    return size;
}

static bool read_header(TraceFile *file, GError **error) {
    FtFileHeader *header = &file->header;
    size_t size = read_header_bytes(file, header);
    if (has_file_magic(header) && header->version > FT_VERSION)
        return fail(error,
                    "%s has trace format version %u, which is newer than this ftrace-analyze "
                    "reads (%d). Use the analyzer that came with the libftrace.so that wrote it.",
                    file->path, header->version, FT_VERSION);
    if (size >= FT_SHORTEST_HEADER && file_header_is_valid(header))
        return true;
    if (!has_file_magic(header) && !is_chunk_at(file, FT_SHORTEST_HEADER) &&
        !is_chunk_at(file, sizeof *header))
        return fail_foreign_file(error, file->path, (const char *)header, size);
    if (size < FT_SHORTEST_HEADER)
        return fail(error, "%s is cut short: it ends inside its header. Copy or record it again.",
                    file->path);
    *header = (FtFileHeader){.version = FT_VERSION,
                             .size = is_chunk_at(file, sizeof *header) ? sizeof *header
                                                                       : FT_SHORTEST_HEADER};
    file->header_damaged = true;
    return true;
}

TraceFile *trace_file_open(const char *path, GError **error) {
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) {
        fail_irregular_file(error, path, S_ISDIR(status.st_mode));
        return NULL;
    }
    int fd = exists ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0) {
        fail_unopened_file(error, path, errno);
        return NULL;
    }
    TraceFile *file = g_new(TraceFile, 1);
    *file = (TraceFile){.path = g_strdup(path), .fd = fd, .size = (uint64_t)status.st_size};
    if (!read_header(file, error))
        g_clear_pointer(&file, trace_file_close);
    return file;
}

void trace_file_close(TraceFile *file) {
    close(file->fd);
    g_free(file->path);
    g_free(file);
}

void trace_file_refresh(TraceFile *file) {
    FtFileHeader header;
    if (read_header_bytes(file, &header) >= FT_SHORTEST_HEADER && file_header_is_valid(&header) &&
        header.run == file->header.run)
        file->header = header;
    struct stat status;
    if (fstat(file->fd, &status) == 0)
        file->size = (uint64_t)status.st_size;
}
