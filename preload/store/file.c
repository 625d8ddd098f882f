#include "store/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/lock.h"
#include "base/settings.h"
#include "base/text.h"
#include "store/descriptor.h"
#include "store/run.h"

static struct {
    char path[PATH_MAX];
    FtFileHeader *header; /* shared with the run's other processes, unless `streaming` */
    FtFileHeader own_header;
    bool streaming; /* the output cannot be mapped, so live blocks are plain memory */
    uint64_t streamed;
    uint64_t process;
    volatile bool failed;
    Block *free_blocks[FT_BLOCK_CLASSES];
} file;

static const char *describe(int error) {
    return error == FT_LOSS_SIZE_CAP ? "FTRACE_MAX_SIZE reached" : strerrordesc_np(error);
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

/* A write to a pipe is not atomic, so processes take turns. */
static int stream(const void *data, size_t size) {
    struct flock turn = {.l_type = F_WRLCK};
    lock_acquire();
    int fd = descriptor_get();
    SYSTEM_CALL(fcntl, fd, F_SETLKW, &turn);
    int result = fd < 0 ? fd : system_write(fd, data, size, -1);
    turn.l_type = F_UNLCK;
    SYSTEM_CALL(fcntl, fd, F_SETLKW, &turn);
    file.streamed += size;
    lock_release();
    return result;
}

/* Claims the next `size` bytes, fills them and returns their offset, or 0. */
static uint64_t extend(const void *data, size_t size) {
    uint64_t offset = __atomic_load_n(&file.header->end, __ATOMIC_RELAXED);
    int fd = file.failed ? -EIO : descriptor_get();
    do
        if (!succeeded(offset + size > settings.max_size ? -FT_LOSS_SIZE_CAP : fd))
            return 0;
    while (!__atomic_compare_exchange_n(&file.header->end, &offset, offset + size, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return succeeded(system_write(fd, data, size, (int64_t)offset)) ? offset : 0;
}

static int open_output(const char *path) {
    FtFileHeader *header = &file.own_header;
    int fd = run_open(path, header);
    if (fd < 0)
        return fd;
    descriptor_adopt(fd, path, header->run);
    clock_adopt(header->clock, header->start);
    fd = descriptor_get();
    FtFileHeader *shared =
        header->end ? system_map(fd, 0, sizeof *header, PROT_READ | PROT_WRITE, MAP_SHARED) : NULL;
    file.streaming = !shared;
    file.header = shared ? shared : header;
    if (shared)
        return 0;
    header->end = 0;
    SYSTEM_CALL(fcntl, fd, F_SETFL, O_APPEND);
    return stream(header, sizeof *header);
}

bool file_begin(void) {
    const char *path = run_output_path();
    file.process = system_random();
    file.failed = false;
    memset(file.free_blocks, 0, sizeof file.free_blocks); /* a parent's are not ours */
    file.own_header.lost_events = 0;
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
    if (file.streaming && file.header->loss_errno)
        stream(file.header, sizeof *file.header);
    for (size_t size_class = 0; size_class < FT_BLOCK_CLASSES && !file.streaming; size_class++) {
        Block **list = &file.free_blocks[size_class];
        for (size_t i = 0; i < FT_SPARES_PER_CLASS && *list; i++) {
            uint64_t none = 0;
            if (__atomic_compare_exchange_n(&file.header->spares[size_class][i], &none,
                                            (*list)->offset, false, __ATOMIC_RELEASE,
                                            __ATOMIC_RELAXED))
                *list = (*list)->next;
        }
    }
}

static FtChunk chunk_header(ChunkIdentity identity, size_t size) {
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
    *chunk = chunk_header(identity, padded);
    chunk->checksum = ft_chunk_checksum(chunk, chunk + 1);
    if (!file.streaming)
        return extend(chunk, whole) != 0;
    return !file.failed &&
           succeeded(file.streamed + whole > settings.max_size ? -FT_LOSS_SIZE_CAP
                                                               : stream(chunk, whole));
}

static int copy_to(void *path) {
    static char buffer[64 * 1024];
    struct statx from, to;
    int source = descriptor_get();
    if (source < 0 || system_fstat(source, &from) < 0 || file.streaming)
        return -ESPIPE;
    if (system_stat(path, &to) == 0 && system_same_file(&from, &to))
        return -EINVAL;
    int target = system_open(path, O_WRONLY | O_CREAT | O_TRUNC);
    long result = target;
    for (uint64_t at = 0; result >= 0;) {
        long got = result = system_read_at(source, buffer, sizeof buffer, at);
        if (got <= 0)
            break;
        result = system_write(target, buffer, (size_t)got, -1);
        at += (uint64_t)got;
    }
    system_close(target);
    return (int)result;
}

int file_copy(const char *path) {
    lock_acquire(); /* no thread reuses a block of its ring meanwhile */
    int result = descriptor_borrow(copy_to, (void *)path);
    lock_release();
    return result;
}

static FtChunk free_header(BlockClass size_class) {
    return chunk_header((ChunkIdentity){.kind = FT_CHUNK_FREE},
                        block_size(size_class) - sizeof(FtChunk));
}

static Block *block_at(FtChunk *chunk, BlockClass size_class, uint64_t offset) {
    Block *block = chunk ? arena_allocate(sizeof *block) : NULL;
    if (block) {
        *block = (Block){.chunk = chunk, .size_class = size_class, .offset = offset};
        *chunk = free_header(size_class);
    }
    return block;
}

Block *block_scratch(BlockClass size_class) {
    return block_at(arena_allocate(block_size(size_class)), size_class, 0);
}

static uint64_t take_spare(BlockClass size_class) {
    uint64_t offset = 0;
    for (size_t i = 0; i < FT_SPARES_PER_CLASS && !offset; i++)
        offset = __atomic_exchange_n(&file.header->spares[size_class][i], 0, __ATOMIC_ACQUIRE);
    return offset;
}

/* Writing the block first reserves its space: on a full disk, a store to a hole is a SIGBUS. */
static uint64_t reserve(BlockClass size_class) {
    static FtChunk *blank; /* all but its header is the kernel's page of zeros */
    if (!blank && !(blank = system_allocate(block_size(BLOCK_LARGE))))
        return 0;
    *blank = free_header(size_class);
    return extend(blank, block_size(size_class));
}

static Block *map_block(BlockClass size_class) {
    uint64_t offset = take_spare(size_class);
    if (!offset && !(offset = reserve(size_class)))
        return NULL;
    size_t skipped = offset % getauxval(AT_PAGESZ);
    char *pages = system_map(descriptor_get(), offset - skipped, skipped + block_size(size_class),
                             PROT_READ | PROT_WRITE, MAP_SHARED);
    return pages ? block_at((FtChunk *)(pages + skipped), size_class, offset) : NULL;
}

Block *block_acquire(BlockClass size_class) {
    lock_acquire();
    Block *block = file.free_blocks[size_class];
    if (block)
        file.free_blocks[size_class] = block->next;
    else if (!file.failed)
        block = file.streaming ? block_scratch(size_class) : map_block(size_class);
    lock_release();
    if (block)
        block->next = NULL;
    else
        succeeded(-ENOMEM); /* unless the file has already given a better reason */
    return block;
}

void block_withdraw(Block *block) {
    block_unseal(block);
    __atomic_store_n(&block->chunk->kind, FT_CHUNK_FREE, __ATOMIC_RELAXED);
    __atomic_thread_fence(__ATOMIC_SEQ_CST); /* a reader checks the identity again after its copy */
}

void block_publish(Block *block, ChunkIdentity identity) {
    block->chunk->process = file.process;
    block->chunk->thread = identity.thread;
    block->chunk->sequence = identity.sequence;
    __atomic_store_n(&block->chunk->kind, identity.kind, __ATOMIC_RELEASE);
}

/* The mapping stays: a hook that a signal interrupted may still look at it. */
void block_release(Block *block) {
    block_withdraw(block);
    lock_acquire();
    block->next = file.free_blocks[block->size_class];
    file.free_blocks[block->size_class] = block;
    lock_release();
}

void block_keep(Block *block, bool quiet) {
    if (quiet)
        block->chunk->checksum = ft_chunk_checksum(block->chunk, block_payload(block));
    if (file.streaming)
        stream(block->chunk, block_size(block->size_class));
}

void block_unseal(Block *block) {
    block->chunk->checksum = 0;
}
