#include "profile/edges.h"

/* `pairs` is a tree of two levels, callers above callees, that numbers the edges. */
static uint32_t number_edge(Profile *pairs, const Profile *profile, const Node *node) {
    const Function *caller = profile_node(profile, node->parent)->function;
    return profile_add_node(pairs, profile_add_node(pairs, PROFILE_ROOT, caller), node->function);
}

bool *profile_repeated_edges(const Profile *profile) {
    size_t count = profile->nodes->len;
    bool *repeated = g_new0(bool, count);
    g_autoptr(Profile) pairs = profile_new();
    g_autofree uint32_t *path = g_new0(uint32_t, count);          /* nodes, by depth */
    g_autofree uint32_t *outermost = g_new0(uint32_t, 2 * count); /* the latest node, by edge */
    for (uint32_t i = profile_next_node(profile, PROFILE_ROOT); i;
         i = profile_next_node(profile, i)) {
        const Node *node = profile_node(profile, i);
        uint32_t *outer = &outermost[number_edge(pairs, profile, node)];
        uint32_t depth = profile_node(profile, *outer)->depth;
        path[node->depth] = i;
        repeated[i] = *outer && depth < node->depth && path[depth] == *outer;
        if (!repeated[i])
            *outer = i;
    }
    return repeated;
}

/* Ties go by name, so that equal input gives equal output. */
static int compare_edges(const void *left, const void *right) {
    const Edge *a = left, *b = right;
    if (a->open_ns != b->open_ns)
        return a->open_ns > b->open_ns ? -1 : 1;
    return strcmp(a->callee->name, b->callee->name);
}

GArray *profile_edges(const Profile *profile) {
    g_autofree bool *repeated = profile_repeated_edges(profile);
    g_autoptr(Profile) pairs = profile_new();
    g_autoptr(GArray) numbered = g_array_new(false, true, sizeof(Edge));
    for (uint32_t i = 1; i < profile->nodes->len; i++) {
        const Node *node = profile_node(profile, i);
        uint32_t number = number_edge(pairs, profile, node);
        g_array_set_size(numbered, pairs->nodes->len);
        Edge *edge = &g_array_index(numbered, Edge, number);
        edge->caller = profile_node(profile, node->parent)->function;
        edge->callee = node->function;
        edge->calls += node->calls;
        edge->self_ns += node->self_ns;
        edge->total_ns += node->recursive ? 0 : node->total_ns;
        edge->open_ns += repeated[i] ? 0 : node->total_ns;
    }
    GArray *edges = g_array_new(false, false, sizeof(Edge));
    for (guint i = 0; i < numbered->len; i++)
        if (g_array_index(numbered, Edge, i).callee)
            g_array_append_val(edges, g_array_index(numbered, Edge, i));
    g_array_sort(edges, compare_edges);
    return edges;
}
