#include "output/exports/stacks.h"

enum {
    EXACT_DEPTH = 500, /* past this, a stack lists a caller only if it is not there already */
    MAX_DEPTH = 1000,  /* and past this, only its innermost frame */
};

/* A copy in which no node is deeper than MAX_DEPTH. */
static Profile *shortened(const Profile *profile, bool *lost_callers) {
    Profile *copy = profile_new();
    /* For each node, the node of the copy under which its children go, and that node's depth. */
    struct {
        uint32_t node;
        uint32_t depth;
    } *anchors = g_malloc0_n(profile->nodes->len, sizeof *anchors);

    for (uint32_t index = 1; index < profile->nodes->len; index++) {
        const Node *node = profile_node(profile, index);
        anchors[index] = anchors[node->parent];
        uint32_t place = profile_add_node(copy, anchors[index].node, node->function);
        profile_node(copy, place)->calls += node->calls;
        profile_node(copy, place)->self_ns += node->self_ns;

        if (node->depth >= EXACT_DEPTH && node->recursive)
            continue;
        if (anchors[index].depth + 1 < MAX_DEPTH) {
            anchors[index].node = place;
            anchors[index].depth++;
        } else if (node->first_child) {
            *lost_callers = true;
        }
    }
    g_free(anchors);
    profile_finish(copy);
    return copy;
}

static uint32_t greatest_depth(const Profile *profile) {
    uint32_t depth = 0;
    for (uint32_t index = 0; index < profile->nodes->len; index++)
        depth = MAX(depth, profile_node(profile, index)->depth);
    return depth;
}

static void visit_all(const Profile *profile, Labels *labels, StackFunc visit, void *data) {
    const Label *frames[MAX_DEPTH];
    for (uint32_t index = PROFILE_ROOT; (index = profile_next_node(profile, index));) {
        const Node *node = profile_node(profile, index);
        frames[node->depth - 1] = labels_get(labels, node->function);
        visit(data, &(Stack){frames, node->depth, node->calls, node->self_ns});
    }
}

void stacks_visit(Profile *profile, Labels *labels, StackFunc visit, void *data) {
    uint32_t depth = greatest_depth(profile);
    if (depth <= EXACT_DEPTH) {
        visit_all(profile, labels, visit, data);
        return;
    }
    bool lost_callers = false;
    g_autoptr(Profile) copy = shortened(profile, &lost_callers);
    visit_all(copy, labels, visit, data);
    g_ptr_array_add(
        profile->warnings,
        g_strdup_printf("stacks are up to %u frames deep, so past frame %d they are shortened. %s",
                        depth, EXACT_DEPTH,
                        lost_callers ? "Self times are exact; the deepest totals are too low."
                                     : "Each function keeps its self and total time."));
}
