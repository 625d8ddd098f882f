/* The tree that a thread keeps in summary mode, with indices in place of addresses. */
#ifndef TRACE_TREE_H
#define TRACE_TREE_H

#include "trace/trace.h"

/* The fields mean what they do in an FtNode. Only the root and FT_ENTER nodes have children. */
typedef struct {
    uint32_t parent;
    uint32_t code;
    uint64_t count;
    uint64_t ticks;
} TreeNode;

typedef struct {
    GArray *nodes; /* TreeNode; the first is the root, and a parent comes before its children */
    uint32_t current;
    uint64_t end_ticks;
} Tree;

/* Nodes whose parents are missing go below one for LOST_FRAMES. The caller frees `nodes`. */
Tree tree_read(Trace *trace, const Stream *stream);

#endif
