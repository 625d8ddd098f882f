#include "output/views/outline.h"

enum { BRANCH_WIDTH = 2, LEVELS_WITHOUT_TERMINAL = 40, FEWEST_LEVELS = 4 };

/* The levels of a function that calls itself all look alike, and would crowd out the rest. */
static const double RECURSION_DISCOUNT = 0.6;

/* A node on the way from the root to the current row. */
typedef struct {
    uint32_t node;
    uint32_t next_child; /* the next one that is shown, or 0 */
    uint32_t hidden;
    int64_t hidden_ns;
    bool owes_remainder;
    bool has_rows;   /* a row has been written below it */
    unsigned indent; /* branch lines in front of its children's own */
} Frame;

struct Outline {
    const Profile *tree;
    bool drawn;
    bool *shown;
    int64_t least_shown_ns;
    unsigned most_levels; /* of branch lines that there is room for */
    bool compact;
    GArray *frames;
    GArray *continues; /* for each level of indentation, a bool: its line runs on downward */
    GString *branch;
};

static bool qualifies(const Node *node, const OutlineLimits *limits) {
    return node->total_ns >= limits->min_time_ns &&
           (!limits->depth || node->depth <= limits->depth);
}

/* A node that may be shown next. */
typedef struct {
    uint32_t node;
    double weight; /* what is left of the discounts on the way to it */
    double claim;
} Candidate;

static int compare_claims(const void *left, const void *right, G_GNUC_UNUSED void *data) {
    const Candidate *a = left, *b = right;
    if (a->claim != b->claim)
        return a->claim > b->claim ? -1 : 1;
    return (a->node > b->node) - (a->node < b->node);
}

static void offer_children(GSequence *frontier, const Profile *tree, const Candidate *parent,
                           const OutlineLimits *limits) {
    const Node *caller = profile_node(tree, parent->node);
    uint32_t index = caller->first_child;
    /* They come by falling total, so the first few are all that have a chance. */
    for (size_t count = 0; index && count <= limits->rows; count++) {
        const Node *node = profile_node(tree, index);
        if (!qualifies(node, limits))
            break;
        double discount =
            node->function == caller->function ? RECURSION_DISCOUNT : limits->discount;
        Candidate child = {index, parent->weight * discount, 0};
        child.claim = child.weight * (double)node->total_ns;
        g_sequence_insert_sorted(frontier, g_memdup2(&child, sizeof child), compare_claims, NULL);
        index = node->next_sibling;
    }
}

/* Grows the shown part from the root, so most of a large tree is never looked at. */
static void choose_costliest(Outline *outline, const OutlineLimits *limits) {
    g_autoptr(GSequence) frontier = g_sequence_new(g_free);
    offer_children(frontier, outline->tree, &(Candidate){PROFILE_ROOT, 1, 0}, limits);
    for (size_t rows = 0; rows < limits->rows && !g_sequence_is_empty(frontier); rows++) {
        GSequenceIter *first = g_sequence_get_begin_iter(frontier);
        Candidate best = *(Candidate *)g_sequence_get(first);
        g_sequence_remove(first);
        outline->shown[best.node] = true;
        offer_children(frontier, outline->tree, &best, limits);
    }
}

/* The node itself or the first of its later siblings that is shown, or 0. */
static uint32_t first_shown(const Outline *outline, uint32_t index) {
    while (index && !outline->shown[index])
        index = profile_node(outline->tree, index)->next_sibling;
    return index;
}

static Frame *push(Outline *outline, uint32_t index, unsigned indent) {
    uint32_t first_child = profile_node(outline->tree, index)->first_child;
    Frame frame = {
        .node = index, .next_child = first_shown(outline, first_child), .indent = indent};
    for (uint32_t child = first_child; child;
         child = profile_node(outline->tree, child)->next_sibling) {
        if (!outline->shown[child]) {
            frame.hidden++;
            frame.hidden_ns += profile_node(outline->tree, child)->total_ns;
        }
    }
    frame.owes_remainder = outline->drawn && frame.next_child && frame.hidden &&
                           frame.hidden_ns >= outline->least_shown_ns;
    g_array_append_val(outline->frames, frame);
    return &g_array_index(outline->frames, Frame, outline->frames->len - 1);
}

Outline *outline_new(const Profile *tree, const OutlineLimits *limits, const Output *output) {
    Outline *outline = g_new(Outline, 1);
    *outline = (Outline){
        .tree = tree,
        .drawn = output->format == FORMAT_TEXT,
        .shown = g_new0(bool, tree->nodes->len),
        .least_shown_ns = INT64_MAX,
        .most_levels = output->width ? MAX(output->width / 5 / BRANCH_WIDTH, FEWEST_LEVELS)
                                     : LEVELS_WITHOUT_TERMINAL,
        .frames = g_array_new(FALSE, FALSE, sizeof(Frame)),
        .continues = g_array_new(FALSE, TRUE, sizeof(bool)),
        .branch = g_string_new(NULL),
    };
    bool all_fit = limits->rows >= tree->nodes->len - 1;
    if (!all_fit)
        choose_costliest(outline, limits);
    for (uint32_t i = PROFILE_ROOT + 1; i < tree->nodes->len; i++) {
        const Node *node = profile_node(tree, i);
        if (all_fit)
            outline->shown[i] = qualifies(node, limits);
        if (outline->shown[i]) {
            outline->least_shown_ns = MIN(outline->least_shown_ns, node->total_ns);
            outline->compact |= node->depth - 1 > outline->most_levels;
        }
    }
    push(outline, PROFILE_ROOT, 0);
    return outline;
}

void outline_free(Outline *outline) {
    g_free(outline->shown);
    g_array_unref(outline->frames);
    g_array_unref(outline->continues);
    g_string_free(outline->branch, TRUE);
    g_free(outline);
}

/* Sets the branch of the next row below `parent`, and returns the indent of that row's children. */
static unsigned draw_branch(Outline *outline, Frame *parent) {
    GString *branch = g_string_truncate(outline->branch, 0);
    bool last = !parent->next_child && !parent->owes_remainder;
    bool chained = outline->compact && last && !parent->has_rows;
    parent->has_rows = true;
    if (parent->node == PROFILE_ROOT || !outline->drawn)
        return 0;

    unsigned level = 0;
    if (parent->indent > outline->most_levels) {
        /* Too deep to draw in full: the depth in figures takes the place of the outer lines. */
        g_string_printf(branch, "[%u] ", outline->frames->len);
        level = parent->indent - outline->most_levels + (branch->len + 1) / BRANCH_WIDTH;
    }
    for (; level < parent->indent; level++)
        g_string_append(branch, g_array_index(outline->continues, bool, level) ? "│ " : "  ");
    if (chained) {
        g_string_append(branch, "↳ ");
        return parent->indent;
    }
    g_string_append(branch, last ? "└ " : "├ ");
    g_array_set_size(outline->continues, parent->indent + 1);
    g_array_index(outline->continues, bool, parent->indent) = !last;
    return parent->indent + 1;
}

bool outline_next(Outline *outline, OutlineRow *row) {
    for (; outline->frames->len > 0; g_array_set_size(outline->frames, outline->frames->len - 1)) {
        Frame *frame = &g_array_index(outline->frames, Frame, outline->frames->len - 1);
        uint32_t child = frame->next_child;
        if (!child && !frame->owes_remainder)
            continue;
        if (child) {
            frame->next_child =
                first_shown(outline, profile_node(outline->tree, child)->next_sibling);
            frame = push(outline, child, draw_branch(outline, frame));
        } else {
            frame->owes_remainder = false;
            draw_branch(outline, frame);
        }
        /* Hidden children are reported once: by the node, or by its remainder. */
        *row = (OutlineRow){.node = frame->node,
                            .remainder = !child,
                            .hidden = frame->owes_remainder ? 0 : frame->hidden,
                            .hidden_ns = frame->hidden_ns,
                            .branch = outline->branch->str};
        return true;
    }
    return false;
}

size_t outline_hidden(const Outline *outline, int64_t *largest_ns) {
    size_t hidden = 0;
    *largest_ns = 0;
    for (uint32_t i = PROFILE_ROOT + 1; i < outline->tree->nodes->len; i++) {
        if (!outline->shown[i]) {
            hidden++;
            *largest_ns = MAX(*largest_ns, profile_node(outline->tree, i)->total_ns);
        }
    }
    return hidden;
}

bool outline_is_compact(const Outline *outline) {
    return outline->compact;
}
