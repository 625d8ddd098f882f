/* The sums of one thread by call path: in ticks and ids, before any compensation or selection. It
 * has the shape of a summary mode tree, so that all that follows is the same for every mode. */
#ifndef PROFILE_TALLY_H
#define PROFILE_TALLY_H

#include "calls/process.h"
#include "trace/frames.h"
#include "trace/tree.h"

/* One more kind of node: samples in generated code. The operand is from code_map_find(). */
#define TALLY_GENERATED_CODE FT_EMPTY

typedef struct {
    TreeNode *nodes; /* the first is the root, and a parent comes before its children */
    uint32_t count;
    uint32_t *slots; /* node indices, open-addressed by parent and code; 0 is free */
    unsigned slot_bits;
} Tally;

Tally tally_new(void);
void tally_clear(Tally *tally);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tally, tally_clear)

static inline uint32_t *tally_slot(const Tally *tally, uint32_t parent, uint32_t code) {
    uint32_t hash = parent * 0x9E3779B1u + code * 0x85EBCA6Bu;
    uint32_t mask = ((uint32_t)1 << tally->slot_bits) - 1;
    for (uint32_t at = hash >> (32 - tally->slot_bits);; at = (at + 1) & mask) {
        const TreeNode *node = &tally->nodes[tally->slots[at]];
        if ((node->parent == parent && node->code == code) || !tally->slots[at])
            return &tally->slots[at];
    }
}

/* Only for a child that is missing. */
uint32_t tally_add_child(Tally *tally, uint32_t parent, uint32_t code);

/* Adds the child if it is missing, which may move the nodes. */
static inline uint32_t tally_child(Tally *tally, uint32_t parent, uint32_t code) {
    uint32_t child = *tally_slot(tally, parent, code);
    return G_LIKELY(child) ? child : tally_add_child(tally, parent, code);
}

/* Where an exit from `node` leads. */
static inline uint32_t tally_caller(const Tally *tally, uint32_t node) {
    return frame_can_close(tally->nodes[node].code) ? tally->nodes[node].parent : node;
}

void tally_add(Tally *tally, const TreeNode *nodes, size_t count);

/* Leaves what was added since the tally equalled `earlier`. */
void tally_subtract(Tally *tally, const Tally *earlier);

/* The node code for a sample at this address id and time. */
uint32_t tally_sample_code(const Process *process, uint32_t id, uint64_t ticks);

/* The tally of a thread that was recorded in summary mode. It frees the tree's nodes. */
Tally tally_of_tree(const Thread *thread, Tree tree);

#endif
