/* The trace file: finished chunks are appended to it, and live ones are shared mappings of it, so
 * that whatever ends the process, their contents are in the file. Only inside a section. */
#ifndef PRELOAD_FILE_H
#define PRELOAD_FILE_H

#include "base/system.h"
#include "ftrace_format.h"

typedef enum { BLOCK_SMALL, BLOCK_MEDIUM, BLOCK_LARGE } BlockClass;

/* A live chunk. */
typedef struct Block {
    FtChunk *chunk;
    BlockClass size_class;
    uint64_t offset;    /* in the file; 0 if it is plain memory, as for a pipe */
    struct Block *next; /* for its owner's use */
} Block;

/* Which chunk of which stream of this process. */
typedef struct {
    FtChunkKind kind;
    uint32_t thread;
    uint32_t sequence;
} ChunkIdentity;

/* Opens the run's file for a new process. On failure, says why on stderr. With the lock held. */
bool file_begin(void);

/* Offers this process's free blocks to the others of the run. */
void file_finish(void);

/* Completes the header of `chunk`, whose `size` bytes of payload follow it with room for padding,
 * and appends it. After one failure, which is reported once, the process writes nothing more. */
bool file_append(FtChunk *chunk, ChunkIdentity identity, size_t size);

void file_count_lost(uint64_t events);

/* Notes, once for the run, why events are being lost. */
void file_report_loss(int error);

/* Copies the trace as it stands. Returns 0 or -errno. */
int file_copy(const char *path);

static inline size_t block_size(BlockClass size_class) {
    return (size_t)4096 << 3 * size_class;
}

static inline void *block_payload(const Block *block) {
    return block->chunk + 1;
}

/* A block of kind FT_CHUNK_FREE with any contents, or NULL if the file can take no more. */
Block *block_acquire(BlockClass size_class);

/* A block that never reaches the file, or NULL. */
Block *block_scratch(BlockClass size_class);

/* Takes a block from readers' view before its contents change meaning, and gives it back. */
void block_withdraw(Block *block);
void block_publish(Block *block, ChunkIdentity identity);

void block_release(Block *block);

/* The process is ending, and the block is to stay as it is. If nobody is writing to it any more,
 * it gets a checksum, which block_unseal() takes off again. */
void block_keep(Block *block, bool quiet);
void block_unseal(Block *block);

#endif
