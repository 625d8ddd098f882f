/* Live chunks. They are shared mappings of the trace, so that whatever ends the process, their
 * contents are in the file; or plain memory, where the output cannot be mapped. Only inside a
 * section. */
#ifndef PRELOAD_BLOCKS_H
#define PRELOAD_BLOCKS_H

#include "store/file.h"

typedef enum { BLOCK_SMALL, BLOCK_MEDIUM, BLOCK_LARGE } BlockClass;

typedef struct Block {
    FtChunk *chunk;
    BlockClass size_class;
    uint64_t offset;    /* in the file; 0 if it is plain memory */
    struct Block *next; /* for its owner's use */
} Block;

/* For a new process, to which its parent's blocks are of no use. With the lock held. */
void blocks_begin(void);

/* Offers this process's free blocks to the others of the run. */
void blocks_finish(void);

static inline size_t block_size(BlockClass size_class) {
    return (size_t)4096 << 3 * size_class;
}

static inline void *block_payload(const Block *block) {
    return block->chunk + 1;
}

/* A block of kind FT_CHUNK_FREE with any contents, or NULL if there is no room in the file or in
 * memory. */
Block *block_acquire(BlockClass size_class);

/* The same for a block that one can do without: NULL as soon as memory is getting short. */
Block *block_acquire_extra(BlockClass size_class);

/* A block that never reaches the file, or NULL. */
Block *block_acquire_scratch(BlockClass size_class);

/* The same, but never to be released, and good in a forked child too. */
Block *block_scratch(BlockClass size_class);

/* What this process has in blocks, free ones included. */
uint64_t blocks_bytes(void);

/* Takes a block from readers' view before its contents change meaning, and gives it back. */
void block_withdraw(Block *block);
void block_publish(Block *block, ChunkIdentity identity);

void block_release(Block *block);

/* The process is ending, and the block is to stay as it is. If nobody is writing to it any more,
 * it gets a checksum, which block_unseal() takes off again. */
void block_keep(Block *block, bool quiet);
void block_unseal(Block *block);

#endif
