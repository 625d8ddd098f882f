#include "record/tree.h"

#include <errno.h>

#include "base/clock.h"
#include "record/cursor.h"
#include "record/frames.h"
#include "record/pause.h"

static Table children; /* of all trees */

bool trees_begin(void) {
    return table_begin(&children);
}

static bool grow(Thread *thread) {
    enum { BLOCKS_PER_CLASS = 4 };
    Tree *tree = &thread->tree;
    uint32_t sequence = tree->last ? tree->last->chunk->sequence + 1 : 0;
    uint32_t size_class = sequence / BLOCKS_PER_CLASS;
    Block *block = size_class
                       ? block_acquire_extra(size_class < BLOCK_LARGE ? size_class : BLOCK_LARGE)
                       : NULL;
    if (!block && !(block = block_acquire(BLOCK_SMALL))) {
        file_report_loss(ENOMEM); /* unless the file has already given a better reason */
        return false;
    }
    FtTreeHeader *header = memset(block_payload(block), 0, block->chunk->size);
    FtNode *nodes = (FtNode *)(header + 1);
    header->address = (uintptr_t)nodes;
    block_publish(block, (ChunkIdentity){FT_CHUNK_TREE, thread->index, sequence});
    *(tree->last ? &tree->last->next : &tree->first) = block;
    tree->last = block;
    tree->next = nodes;
    tree->end = nodes + (block->chunk->size - sizeof *header) / sizeof *nodes;
    return true;
}

bool tree_open(Thread *thread) {
    Tree *tree = &thread->tree;
    if (!tree->first) {
        if (!grow(thread))
            return false;
        tree->header = block_payload(tree->first);
        tree->root = tree->next++;
    }
    thread->current = &tree->header->current;
    *thread->current = (uintptr_t)tree->root;
    tree->header->sync = clock_sync();
    return true;
}

static FtNode *allocate(Thread *thread) {
    Tree *tree = &thread->tree;
    for (bool room = true; room;) {
        FtNode *node = tree->next;
        if (node != tree->end) {
            if (__atomic_compare_exchange_n(&tree->next, &node, node + 1, false, __ATOMIC_RELAXED,
                                            __ATOMIC_RELAXED))
                return node;
        } else if (tree->full) {
            room = false;
        } else {
            uint64_t since = pause_begin();
            tree->full = tree->next == tree->end && !grow(thread);
            pause_end(thread, since);
        }
    }
    return NULL;
}

FtNode *tree_child(Thread *thread, FtNode *parent, uint32_t code, uint32_t scope) {
    TableKey key = table_key((uintptr_t)parent, code);
    FtNode *node = (FtNode *)(uintptr_t)table_find(&children, key);
    if (node || !(node = allocate(thread)))
        return node;
    node->parent = (uintptr_t)parent;
    node->scope = scope;
    __atomic_store_n(&node->code, code, __ATOMIC_RELEASE); /* now a reader sees it */
    pause_add_to_table(thread, &children, key, (uintptr_t)node);
    return node;
}

FtNode *tree_top(const Thread *thread) {
    return tree_verdict_node(frames_top(thread)->verdict.tree);
}

uint64_t tree_take_time(Thread *thread, FtClockSync now) {
    FtClockSync *sync = &thread->tree.header->sync;
    uint64_t last = sync->ticks;
    if (now.ticks <= last || !swap_if(&sync->ticks, last, now.ticks))
        return 0; /* a signal handler took it */
    sync->ns = now.ns;
    return now.ticks - last;
}

void tree_keep(Thread *thread, bool quiet) {
    for (Block *block = thread->tree.first; block; block = block->next)
        block_keep(block, quiet);
}

void tree_reopen(Thread *thread) {
    for (Block *block = thread->tree.first; block; block = block->next)
        block_unseal(block);
}
