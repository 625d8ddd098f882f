/* The rows of the call tree, whose nodes open and close. */
#include "output/top/rows.h"
#include "output/views/view.h"

/* Until the user decides, a node is open if it has this share of the time and is no recursion. */
static const double OPEN_SHARE = 0.1;

typedef enum { FOLD_UNDECIDED, FOLD_OPEN, FOLD_CLOSED } Fold;

struct Folds {
    Profile *paths;      /* numbers the paths that have been shown; a Row's id is that number */
    GHashTable *choices; /* such a number to its Fold */
};

Folds *folds_new(void) {
    Folds *folds = g_new(Folds, 1);
    *folds = (Folds){profile_new(), g_hash_table_new(NULL, NULL)};
    return folds;
}

void folds_free(Folds *folds) {
    profile_free(folds->paths);
    g_hash_table_unref(folds->choices);
    g_free(folds);
}

void folds_set(Folds *folds, const Row *row, bool open) {
    g_hash_table_insert(folds->choices, GUINT_TO_POINTER(row->id),
                        GINT_TO_POINTER(open ? FOLD_OPEN : FOLD_CLOSED));
}

typedef struct {
    uint32_t path;
    bool found;       /* by the search: it, or a node above it */
    bool found_below; /* not found, but on the way to a node that is */
} NodeState;

static NodeState *search_nodes(const Page *page, const Profile *profile) {
    NodeState *states = g_new0(NodeState, profile->nodes->len);
    states[PROFILE_ROOT].found = !*page->search;
    for (uint32_t i = 1; i < profile->nodes->len; i++) {
        const Node *node = profile_node(profile, i);
        states[i].found = states[node->parent].found || search_finds_function(page, node->function);
    }
    for (uint32_t i = profile->nodes->len - 1; i != PROFILE_ROOT; i--) {
        NodeState *parent = &states[profile_node(profile, i)->parent];
        parent->found_below |= !parent->found && (states[i].found || states[i].found_below);
    }
    return states;
}

static bool is_open(const Page *page, const Profile *profile, const Node *node,
                    const NodeState *state) {
    Fold fold =
        GPOINTER_TO_INT(g_hash_table_lookup(page->folds->choices, GUINT_TO_POINTER(state->path)));
    if (fold != FOLD_UNDECIDED)
        return fold == FOLD_OPEN;
    if (*page->search)
        return state->found_below;
    return !node->recursive &&
           (double)node->total_ns >= OPEN_SHARE * (double)view_whole_ns(profile);
}

/* The next node in depth-first order that is not below `index`, or the root after the last. */
static uint32_t skip_subtree(const Profile *profile, uint32_t index) {
    while (index != PROFILE_ROOT && !profile_node(profile, index)->next_sibling)
        index = profile_node(profile, index)->parent;
    return profile_node(profile, index)->next_sibling;
}

void rows_add_tree(GArray *rows, const Page *page) {
    const Profile *profile = page_profile(page);
    g_autofree NodeState *states = search_nodes(page, profile);
    for (uint32_t i = profile_node(profile, PROFILE_ROOT)->first_child; i != PROFILE_ROOT;) {
        const Node *node = profile_node(profile, i);
        NodeState *state = &states[i];
        if (!state->found && !state->found_below) {
            i = skip_subtree(profile, i);
            continue;
        }
        state->path =
            profile_add_node(page->folds->paths, states[node->parent].path, node->function);
        Row row = {.has_costs = true,
                   .id = state->path,
                   .function = node->function,
                   .calls = node->calls,
                   .self_ns = node->self_ns,
                   .total_ns = node->total_ns,
                   .depth = node->depth,
                   .has_children = node->first_child != 0,
                   .open = node->first_child && is_open(page, profile, node, state)};
        g_array_append_val(rows, row);
        i = row.open ? node->first_child : skip_subtree(profile, i);
    }
}
