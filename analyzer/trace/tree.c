#include "trace/tree.h"

typedef struct {
    GArray *nodes;
    GHashTable *frames; /* addresses to indices */
    uint32_t lost;      /* the node for LOST_FRAMES, or 0 */
} TreeBuilder;

static uint32_t append_node(TreeBuilder *builder, TreeNode node) {
    g_array_append_val(builder->nodes, node);
    return builder->nodes->len - 1;
}

static uint32_t frame_at(TreeBuilder *builder, uint64_t address) {
    void *index;
    if (g_hash_table_lookup_extended(builder->frames, GSIZE_TO_POINTER(address), NULL, &index))
        return GPOINTER_TO_UINT(index);
    if (!builder->lost)
        builder->lost = append_node(builder, (TreeNode){.code = ft_code(FT_ENTER, LOST_FRAMES)});
    return builder->lost;
}

static void add_chunk(TreeBuilder *builder, const Chunk *chunk, const FtTreeHeader *header) {
    const FtNode *nodes = (const FtNode *)(header + 1);
    for (size_t i = 0; i < (chunk->size - sizeof *header) / sizeof *nodes; i++) {
        const FtNode *node = &nodes[i];
        uint32_t index = 0;
        if (i > 0 || chunk->header.sequence > 0) {
            if (node->code == 0)
                continue;
            uint32_t parent = frame_at(builder, node->parent);
            index = append_node(builder, (TreeNode){parent, node->code, node->count, node->ticks});
        }
        if (index == 0)
            g_array_index(builder->nodes, TreeNode, 0).ticks = node->ticks;
        if (index == 0 || ft_code_kind(node->code) == FT_ENTER ||
            ft_code_kind(node->code) == FT_VIA)
            g_hash_table_insert(builder->frames,
                                GSIZE_TO_POINTER(header->address + i * sizeof *node),
                                GUINT_TO_POINTER(index));
    }
}

/* The writer counts a call as it ends. A tree that is read while it changes may be out by one. */
static void count_open_calls(GArray *nodes, uint32_t current) {
    for (uint32_t i = current; i != 0; i = g_array_index(nodes, TreeNode, i).parent)
        g_array_index(nodes, TreeNode, i).count +=
            g_array_index(nodes, TreeNode, i).code != LOST_FRAMES;
    for (guint i = 0; i < nodes->len; i++)
        if ((int64_t)g_array_index(nodes, TreeNode, i).count < 0)
            g_array_index(nodes, TreeNode, i).count = 0;
}

Tree tree_read(Trace *trace, const Stream *stream) {
    g_autoptr(GByteArray) buffer = g_byte_array_new();
    g_autoptr(GHashTable) frames = g_hash_table_new(NULL, NULL);
    TreeBuilder builder = {g_array_new(false, false, sizeof(TreeNode)), frames, 0};
    append_node(&builder, (TreeNode){0});
    FtTreeHeader first = {0};
    for (guint i = 0; i < stream->chunks->len; i++) {
        const Chunk *chunk = stream_chunk(stream, i);
        const FtTreeHeader *header = trace_read_chunk(trace, chunk, buffer);
        if (!header)
            continue;
        if (chunk->header.sequence == 0)
            first = *header;
        add_chunk(&builder, chunk, header);
    }
    void *current = g_hash_table_lookup(frames, GSIZE_TO_POINTER(first.current & ~(uint64_t)1));
    count_open_calls(builder.nodes, GPOINTER_TO_UINT(current));
    return (Tree){builder.nodes, GPOINTER_TO_UINT(current), first.sync.ticks};
}
