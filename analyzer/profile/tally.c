#include "profile/tally.h"

/* At most one slot in four is used: a collision costs a mispredicted branch on every call. */
enum { FIRST_SLOT_BITS = 8, SLOTS_PER_NODE_BITS = 2 };

static size_t node_capacity(const Tally *tally) {
    return (size_t)1 << (tally->slot_bits - SLOTS_PER_NODE_BITS);
}

static void make_room(Tally *tally, unsigned slot_bits) {
    tally->slot_bits = slot_bits;
    tally->nodes = g_renew(TreeNode, tally->nodes, node_capacity(tally));
    tally->nodes[0] = tally->count ? tally->nodes[0] : (TreeNode){0};
    tally->count = MAX(tally->count, 1);
    g_free(tally->slots);
    tally->slots = g_new0(uint32_t, (size_t)1 << slot_bits);
    for (uint32_t i = 1; i < tally->count; i++)
        *tally_slot(tally, tally->nodes[i].parent, tally->nodes[i].code) = i;
}

Tally tally_new(void) {
    Tally tally = {0};
    make_room(&tally, FIRST_SLOT_BITS);
    return tally;
}

void tally_clear(Tally *tally) {
    g_free(tally->nodes);
    g_free(tally->slots);
    *tally = (Tally){0};
}

uint32_t tally_add_child(Tally *tally, uint32_t parent, uint32_t code) {
    uint32_t added = tally->count++;
    *tally_slot(tally, parent, code) = added;
    tally->nodes[added] = (TreeNode){.parent = parent, .code = code};
    if (tally->count == node_capacity(tally))
        make_room(tally, tally->slot_bits + 1);
    return added;
}

/* The index in `tally` of each of `nodes`. */
static uint32_t *find_counterparts(Tally *tally, const TreeNode *nodes, size_t count) {
    uint32_t *indices = g_new0(uint32_t, count);
    for (size_t i = 1; i < count; i++)
        indices[i] = tally_child(tally, indices[nodes[i].parent], nodes[i].code);
    return indices;
}

void tally_add(Tally *tally, const TreeNode *nodes, size_t count) {
    g_autofree uint32_t *indices = find_counterparts(tally, nodes, count);
    for (size_t i = 0; i < count; i++) {
        tally->nodes[indices[i]].count += nodes[i].count;
        tally->nodes[indices[i]].ticks += nodes[i].ticks;
    }
}

void tally_subtract(Tally *tally, const Tally *earlier) {
    g_autofree uint32_t *indices = find_counterparts(tally, earlier->nodes, earlier->count);
    for (size_t i = 0; i < earlier->count; i++) {
        TreeNode *node = &tally->nodes[indices[i]];
        node->count -= MIN(node->count, earlier->nodes[i].count);
        node->ticks -= MIN(node->ticks, earlier->nodes[i].ticks);
    }
}

uint32_t tally_sample_code(const Process *process, uint32_t id, uint64_t ticks) {
    const Location *location = process_address(process, id);
    if (id == 0 || (location && location->module))
        return ft_code(FT_SAMPLE, id);
    uint32_t code = location ? code_map_find(process->generated_code, location->offset, ticks) : 0;
    return ft_code(TALLY_GENERATED_CODE, code);
}

Tally tally_of_tree(const Thread *thread, Tree tree) {
    const Process *process = thread->process;
    g_autoptr(GArray) nodes = tree.nodes;
    for (guint i = 1; i < nodes->len; i++) {
        uint32_t *code = &g_array_index(nodes, TreeNode, i).code, id = *code & FT_OPERAND_MASK;
        if (ft_code_kind(*code) == TALLY_GENERATED_CODE) {
            *code = ft_code(TALLY_GENERATED_CODE, 0);
        } else if (ft_code_kind(*code) == FT_SAMPLE) {
            /* A tree has no times: take the code that was there last, or else first. */
            *code = tally_sample_code(process, id, thread->end_ticks);
            if (*code == ft_code(TALLY_GENERATED_CODE, 0))
                *code = tally_sample_code(process, id, 0);
        }
    }
    Tally tally = tally_new();
    tally_add(&tally, (const TreeNode *)nodes->data, nodes->len);
    return tally;
}
