#include "store/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/memory.h"
#include "base/settings.h"
#include "base/text.h"
#include "store/control.h"
#include "store/descriptor.h"
#include "store/run.h"
#include "store/stream.h"

static struct {
    char path[PATH_MAX];
    FtFileHeader *header; /* shared with the run's other processes, unless `streaming` */
    FtFileHeader own_header;
    FtFileHeader *parents_header; /* of another file */
    bool streaming;
    uint64_t streamed;
    int stream_error; /* a chunk may have been cut short, so no more can follow */
    uint64_t process;
    volatile bool failed;
} file;

static const char *describe(int error) {
    return error == FT_LOSS_SIZE_CAP  ? "FTRACE_MAX_SIZE reached"
           : error == FT_LOSS_STALLED ? "its reader has stalled"
                                      : strerrordesc_np(error);
}

void file_report_loss(int error) {
    uint32_t none = 0;
    if (__atomic_compare_exchange_n(&file.header->loss_errno, &none, (uint32_t)error, false,
                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        COMPLAIN("cannot record more in ", file.path, " (", describe(error),
                 "); the program goes on, and further events are counted as lost");
}

static bool succeeded(int result) {
    if (result < 0) {
        file.failed = true;
        file_report_loss(-result);
    }
    return result >= 0;
}

void file_count_lost(uint64_t events) {
    __atomic_add_fetch(&file.header->lost_events, events, __ATOMIC_RELAXED);
}

const char *file_path(void) {
    return file.path;
}

bool file_is_mapped(void) {
    return !file.streaming;
}

bool file_is_full(void) {
    return file.failed;
}

static int stream(const void *data, size_t size) {
    lock_acquire();
    int fd = file.stream_error ? file.stream_error : descriptor_get();
    int result = file.stream_error = fd < 0 ? fd : stream_write(fd, data, size);
    struct statx status; /* a pipe does not say what the other processes have written */
    bool has_size = system_fstat(fd, &status) == 0 && S_ISREG(status.stx_mode);
    file.streamed = has_size ? status.stx_size : file.streamed + size;
    lock_release();
    return result;
}

static int stream_header(void) {
    return stream(file.header, file.header->size < sizeof *file.header ? FT_SHORTEST_HEADER
                                                                       : sizeof *file.header);
}

void file_send(const FtChunk *chunk, size_t size) {
    succeeded(stream(chunk, size));
}

uint64_t file_extend(const FtChunk *chunk, size_t size, size_t *count) {
    uint64_t offset = __atomic_load_n(&file.header->end, __ATOMIC_RELAXED);
    int fd = file.failed ? -EIO : descriptor_get();
    do {
        if (offset + *count * size > settings.max_size)
            *count = 1;
        if (!succeeded(offset + size > settings.max_size ? -FT_LOSS_SIZE_CAP : fd))
            return 0;
    } while (!__atomic_compare_exchange_n(&file.header->end, &offset, offset + *count * size, false,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    size_t done = 0;
    while (done < *count &&
           succeeded(system_write(fd, chunk, size, (int64_t)(offset + done * size))))
        done++;
    *count = done;
    return done ? offset : 0;
}

static int open_output(const char *path) {
    /* With %p each of a line of forks has a file. A hook that was interrupted may use the last. */
    if (file.parents_header)
        memory_unmap(file.parents_header, sizeof *file.header);
    file.parents_header = file.streaming ? NULL : file.header;

    FtFileHeader *header = &file.own_header;
    int fd = run_open(path, header);
    if (fd < 0)
        return fd;
    descriptor_adopt(fd, path, header->run);
    clock_adopt(header->clock, header->start);
    file.streaming = !header->end;
    file.stream_error = 0;
    control_listen(file.streaming || header->size < sizeof *header ? -1 : descriptor_get());
    if (file.streaming) {
        file.header = header;
        return stream_header();
    }
    file.header = memory_map_shared(descriptor_get(), 0, sizeof *header);
    return file.header ? 0 : -ENOMEM;
}

bool file_begin(void) {
    const char *path = run_output_path();
    file.process = system_random();
    file.failed = false;
    file.own_header.lost_events = 0;
    file.stream_error = file.stream_error == -FT_LOSS_STALLED ? 0 : file.stream_error;
    if (file.header && strcmp(path, file.path) == 0)
        return true;
    TEXT_ADD(&TEXT_IN(file.path), path);
    int result = open_output(path);
    if (result < 0) {
        file.header = NULL;
        COMPLAIN("cannot write ", path, " (", describe(-result),
                 "), so nothing is recorded; set FTRACE_OUTPUT to another path");
    }
    return result == 0;
}

void file_finish(void) {
    if (file.streaming && file.header->loss_errno && stream_header() == 0)
        file.header->lost_events = 0; /* those of all the headers add up */
}

bool file_offer_spare(unsigned size_class, uint64_t offset) {
    for (size_t i = 0; i < FT_SPARES_PER_CLASS; i++) {
        uint64_t none = 0;
        if (__atomic_compare_exchange_n(&file.header->spares[size_class][i], &none, offset, false,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
            return true;
    }
    return false;
}

uint64_t file_take_spare(unsigned size_class) {
    uint64_t offset = 0;
    for (size_t i = 0; i < FT_SPARES_PER_CLASS && !offset; i++)
        offset = __atomic_exchange_n(&file.header->spares[size_class][i], 0, __ATOMIC_ACQUIRE);
    return offset;
}

FtChunk file_chunk_header(ChunkIdentity identity, size_t size) {
    return (FtChunk){
        .magic = FT_CHUNK_MAGIC,
        .kind = identity.kind,
        .size = (uint32_t)size,
        .size_check = ft_size_check((uint32_t)size),
        .process = file.process,
        .thread = identity.thread,
        .sequence = identity.sequence,
    };
}

bool file_append(FtChunk *chunk, ChunkIdentity identity, size_t size) {
    size_t padded = round_up(size, FT_ALIGNMENT), whole = sizeof *chunk + padded;
    memset((char *)(chunk + 1) + size, 0, padded - size);
    *chunk = file_chunk_header(identity, padded);
    chunk->checksum = ft_chunk_checksum(chunk, chunk + 1);
    if (!file.streaming)
        return file_extend(chunk, whole, &(size_t){1}) != 0;
    return !file.failed &&
           succeeded(file.streamed + whole > settings.max_size ? -FT_LOSS_SIZE_CAP
                                                               : stream(chunk, whole));
}
