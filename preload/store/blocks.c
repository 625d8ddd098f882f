#include "store/blocks.h"

#include <sys/auxv.h>

#include "base/arena.h"
#include "base/lock.h"
#include "base/memory.h"
#include "store/descriptor.h"

enum {
    LARGEST_SPAN = 4 << 20,
    /* A signal handler may fork, again and again, and then return to a hook that was using a block
     * of the first parent. */
    GENERATIONS_KEPT = 4,
};

/* Blocks of one class that lie side by side in one mapping. */
typedef struct Span {
    char *memory;
    size_t size;
    bool is_in_file;
    uint32_t generation;
    struct Span *next;
    size_t count;
    Block blocks[];
} Span;

typedef struct {
    Block *free;
    size_t count; /* free or not */
} Pool;

static Span *spans; /* the latest first, and those of ancestors last */
static uint32_t generation;
static struct {
    Pool in_file[FT_BLOCK_CLASSES], in_memory[FT_BLOCK_CLASSES];
    uint64_t bytes;
} pools;

static size_t span_bytes(size_t count) {
    return sizeof(Span) + count * sizeof(Block);
}

static void free_span(Span *span) {
    if (span->is_in_file && span->memory)
        memory_unmap(span->memory, span->size);
    else
        arena_give_back(span->memory, span->size);
    arena_give_back(span, span_bytes(span->count));
}

void blocks_begin(void) {
    pools = (typeof(pools)){0};
    generation++;
    Span **link = &spans;
    while (*link && generation - (*link)->generation < GENERATIONS_KEPT)
        link = &(*link)->next;
    for (Span *span = __atomic_exchange_n(link, NULL, __ATOMIC_SEQ_CST), *next; span; span = next) {
        next = span->next;
        free_span(span);
    }
}

void blocks_finish(void) {
    for (BlockClass size_class = 0; size_class < (BlockClass)FT_BLOCK_CLASSES; size_class++)
        for (Block **list = &pools.in_file[size_class].free;
             *list && file_offer_spare(size_class, (*list)->offset);)
            *list = (*list)->next;
}

uint64_t blocks_bytes(void) {
    return pools.bytes;
}

static FtChunk free_header(BlockClass size_class) {
    return file_chunk_header((ChunkIdentity){.kind = FT_CHUNK_FREE},
                             block_size(size_class) - sizeof(FtChunk));
}

static Pool *pool_of(BlockClass size_class, bool is_in_file) {
    return &(is_in_file ? pools.in_file : pools.in_memory)[size_class];
}

/* A hook that a forking signal handler has interrupted goes on with the parent's cursor, and tries
 * that slot of the child's first block, which may be much smaller. It must find memory there. */
static size_t tail_for(BlockClass size_class, bool is_in_file) {
    enum { EARLY_BLOCKS = 4 }; /* its records take some before its events do */
    bool is_early =
        size_class == BLOCK_SMALL && pool_of(size_class, is_in_file)->count < EARLY_BLOCKS;
    return generation > 1 && is_early ? block_size(BLOCK_LARGE) : 0;
}

/* Makes `count` free blocks of the file from `offset` on; or of plain memory, if that is 0. */
static bool add_span(BlockClass size_class, size_t count, uint64_t offset) {
    size_t size = block_size(size_class), skipped = (size_t)(offset % getauxval(AT_PAGESZ));
    Span *span = arena_borrow(span_bytes(count));
    if (!span)
        return false;
    *span = (Span){NULL, skipped + count * size, offset != 0, generation, spans, count};
    size_t tail = tail_for(size_class, offset != 0);
    span->memory =
        !offset ? arena_borrow(span->size + tail)
        : tail  ? memory_map_shared_with_tail(descriptor_get(), offset - skipped, span->size, tail)
                : memory_map_shared(descriptor_get(), offset - skipped, span->size);
    span->size += tail;
    if (!span->memory) {
        free_span(span);
        return false;
    }
    Pool *pool = pool_of(size_class, offset != 0);
    for (size_t i = count; i-- > 0;) {
        FtChunk *chunk = (FtChunk *)(span->memory + skipped + i * size);
        *chunk = free_header(size_class);
        span->blocks[i] = (Block){chunk, size_class, offset ? offset + i * size : 0, pool->free};
        pool->free = &span->blocks[i];
    }
    pool->count += count;
    pools.bytes += count * size;
    __atomic_store_n(&spans, span, __ATOMIC_RELEASE); /* another thread may fork */
    return true;
}

/* Spans grow with the need, so that a small program has a small file and a large one has few
 * mappings. */
static size_t next_count(const Pool *pool, BlockClass size_class) {
    size_t count = pool->count / 8, most = LARGEST_SPAN / block_size(size_class);
    count = count < most ? count : most;
    while (count > 1 && !memory_can_spare(count * block_size(size_class)))
        count /= 2;
    return count ? count : 1;
}

/* Writing the blocks first reserves their space: on a full disk, a store to a hole is a SIGBUS. */
static uint64_t reserve(BlockClass size_class, size_t *count) {
    static FtChunk *blank; /* all but its header is the kernel's page of zeros */
    if (!blank && !(blank = memory_map_zeros(block_size(BLOCK_LARGE))))
        return 0;
    *blank = free_header(size_class);
    return file_extend(blank, block_size(size_class), count);
}

static void grow_in_file(BlockClass size_class, size_t count) {
    static struct {
        uint64_t offset;
        size_t count;
        uint32_t generation;
    } unmapped[FT_BLOCK_CLASSES]; /* or the file would grow at each attempt */
    typeof(*unmapped) *next = &unmapped[size_class];
    if (!next->offset || next->generation != generation) {
        *next = (typeof(*next)){file_take_spare(size_class), 1, generation};
        if (!next->offset) {
            next->count = count;
            next->offset = reserve(size_class, &next->count);
        }
    }
    if (next->offset && add_span(size_class, next->count, next->offset))
        next->offset = 0;
}

static Block *take(BlockClass size_class, bool is_in_file, bool may_grow) {
    lock_acquire();
    Pool *pool = pool_of(size_class, is_in_file);
    if (!pool->free && may_grow && is_in_file)
        grow_in_file(size_class, next_count(pool, size_class));
    else if (!pool->free && may_grow)
        add_span(size_class, next_count(pool, size_class), 0);
    Block *block = pool->free;
    if (block) {
        pool->free = block->next;
        block->next = NULL;
    }
    lock_release();
    return block;
}

Block *block_acquire(BlockClass size_class) {
    if (!file_is_mapped())
        return file_is_full() ? NULL : take(size_class, false, true);
    return take(size_class, true, !file_is_full());
}

Block *block_acquire_extra(BlockClass size_class) {
    Block *block = take(size_class, file_is_mapped(), false);
    return block || !memory_can_spare(block_size(size_class)) ? block : block_acquire(size_class);
}

Block *block_acquire_scratch(BlockClass size_class) {
    return take(size_class, false, true);
}

Block *block_scratch(BlockClass size_class) {
    Block *block = arena_allocate(sizeof *block + block_size(size_class));
    if (block)
        *block = (Block){.chunk = (FtChunk *)(block + 1), .size_class = size_class};
    return block;
}

void block_withdraw(Block *block) {
    block_unseal(block);
    __atomic_store_n(&block->chunk->kind, FT_CHUNK_FREE, __ATOMIC_RELAXED);
    __atomic_thread_fence(__ATOMIC_SEQ_CST); /* a reader checks the identity again after its copy */
}

void block_publish(Block *block, ChunkIdentity identity) {
    block->chunk->thread = identity.thread;
    block->chunk->sequence = identity.sequence;
    __atomic_store_n(&block->chunk->kind, identity.kind, __ATOMIC_RELEASE);
}

/* The mapping stays: a hook that a signal interrupted may still look at it. */
void block_release(Block *block) {
    block_withdraw(block);
    lock_acquire();
    Pool *pool = pool_of(block->size_class, block->offset != 0);
    block->next = pool->free;
    pool->free = block;
    lock_release();
}

void block_keep(Block *block, bool quiet) {
    if (quiet)
        block->chunk->checksum = ft_chunk_checksum(block->chunk, block_payload(block));
    if (!block->offset)
        file_send(block->chunk, block_size(block->size_class));
}

void block_unseal(Block *block) {
    block->chunk->checksum = 0;
}
