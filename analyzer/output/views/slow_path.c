#include "output/views/slow_path.h"

#include "base/units.h"
#include "output/views/view.h"

enum {
    /* Shares of the call's time. */
    SHOWN_PERCENT = 5,
    SHOWN_IF_SPREAD_PERCENT = 1, /* where no callee holds most of its caller's time */
    FOLLOWED_PERCENT = 20,
    MOST_BRANCHES = 4,
    /* Of a long chain of only children, the two ends are shown. */
    CHAIN_HEAD = 2,
    CHAIN_TAIL = 5,
    MOST_LISTED_LEVELS = 256,
};

#define NO_TWIN UINT32_MAX

/* A node of the call's tree, and the one on the same path in the median call's. */
typedef struct {
    const Node *node;
    uint32_t twin;
} Pair;

typedef struct {
    const Output *output;
    const Profile *tree;
    const Profile *median;
    int64_t whole_ns;
    Table *table;
    GString *indent;
    Legend legend;
} Drawing;

static const Node *node_or_null(const Profile *tree, uint32_t index) {
    return index ? profile_node(tree, index) : NULL;
}

static const Node *costliest_callee(const Profile *tree, const Node *node) {
    return node_or_null(tree, node->first_child);
}

static Pair pair_below(const Profile *median, Pair caller, const Node *node) {
    uint32_t twin = caller.twin == NO_TWIN || !node
                        ? PROFILE_ROOT
                        : profile_find_node(median, caller.twin, node->function);
    return (Pair){node, twin ? twin : NO_TWIN};
}

/* The two calls may be of different functions, where a pattern matched several. */
static Pair first_pair(const Profile *tree, const Profile *median) {
    uint32_t twin = median ? profile_node(median, PROFILE_ROOT)->first_child : 0;
    return (Pair){costliest_callee(tree, profile_node(tree, PROFILE_ROOT)), twin ? twin : NO_TWIN};
}

static bool reaches(const Drawing *drawing, int64_t ns, int percent) {
    return ns > 0 && (double)ns * 100 >= (double)drawing->whole_ns * percent;
}

static bool dominates(const Node *callee, const Node *caller) {
    return callee && callee->total_ns > caller->total_ns / 2;
}

/* How many of its callees get a row. */
static unsigned count_branches(const Drawing *drawing, const Node *node) {
    const Node *callee = costliest_callee(drawing->tree, node);
    int percent = dominates(callee, node) ? SHOWN_PERCENT : SHOWN_IF_SPREAD_PERCENT;
    unsigned count = 0;
    if (!reaches(drawing, node->total_ns, FOLLOWED_PERCENT))
        return 0;
    for (; callee && count < MOST_BRANCHES && reaches(drawing, callee->total_ns, percent); count++)
        callee = node_or_null(drawing->tree, callee->next_sibling);
    return count;
}

static void write_figures(const Drawing *drawing, const Node *node, uint32_t twin) {
    Table *table = drawing->table;
    const Node *usual = twin == NO_TWIN ? NULL : profile_node(drawing->median, twin);
    view_share_cell(table, node->total_ns, drawing->whole_ns);
    table_duration(table, node->total_ns);
    table_duration(table, node->self_ns);
    view_known_time_cell(table, node->blocked_ns ? node->blocked_ns : -1);
    view_known_time_cell(table, node->preempted_ns ? node->preempted_ns : -1);
    view_calls_cell(table, node->function, node->calls);
    if (!node->function->name) { /* a sum of rows */
        table_text(table, "");
        table_text(table, "");
    } else if (usual) {
        table_duration(table, usual->total_ns);
        view_calls_cell(table, node->function, usual->calls);
    } else {
        table_null(table);
        table_null(table);
    }
}

static void write_row(Drawing *drawing, Pair pair, const char *sign) {
    g_autofree char *before = g_strconcat(drawing->indent->str, sign, NULL);
    write_figures(drawing, pair.node, pair.twin);
    view_name_cell(drawing->table, before, pair.node->function, NULL, &drawing->legend);
}

static void write_sum(const Drawing *drawing, Node sum, const char *sign, Amount amount) {
    g_autofree char *text = g_strdup_printf("%s%s(%s)", drawing->indent->str, sign, amount.text);
    sum.function = &(Function){0};
    write_figures(drawing, &sum, NO_TWIN);
    table_text(drawing->table, text);
}

/* The callees from the `skipped` costliest on, as one node. */
static Node sum_of_rest(const Drawing *drawing, const Node *caller, unsigned skipped,
                        uint64_t *count) {
    Node sum = {0};
    *count = 0;
    for (const Node *callee = costliest_callee(drawing->tree, caller); callee;
         callee = node_or_null(drawing->tree, callee->next_sibling)) {
        if (skipped) {
            skipped--;
            continue;
        }
        node_add_costs(&sum, callee);
        sum.total_ns += callee->total_ns;
        ++*count;
    }
    return sum;
}

static bool has_one_row_below(const Drawing *drawing, const Node *node) {
    uint64_t count;
    return count_branches(drawing, node) == 1 &&
           !reaches(drawing, sum_of_rest(drawing, node, 1, &count).total_ns, SHOWN_PERCENT);
}

/* Writes the only children below `pair`, and returns the last. */
static Pair write_chain(Drawing *drawing, Pair pair) {
    size_t length = 0;
    for (const Node *node = pair.node; has_one_row_below(drawing, node); length++)
        node = costliest_callee(drawing->tree, node);
    bool is_cut = length > CHAIN_HEAD + 1 + CHAIN_TAIL && !drawing->output->pruning.all;
    Node left_out = {0};
    for (size_t i = 0; i < length; i++) {
        pair = pair_below(drawing->median, pair, costliest_callee(drawing->tree, pair.node));
        if (!is_cut || i < CHAIN_HEAD || i >= length - CHAIN_TAIL) {
            write_row(drawing, pair, "↳ ");
            continue;
        }
        node_add_costs(&left_out, pair.node);
        left_out.total_ns = MAX(left_out.total_ns, pair.node->total_ns);
        if (i + 1 == length - CHAIN_TAIL)
            write_sum(drawing, left_out, "↳ ", view_amount(i + 1 - CHAIN_HEAD, "more level", NULL));
    }
    return pair;
}

/* NOLINTNEXTLINE(misc-no-recursion): each fork takes a share of the time */
static void write_below(Drawing *drawing, Pair top) {
    Pair fork = write_chain(drawing, top);
    unsigned branches = count_branches(drawing, fork.node);
    uint64_t others;
    Node rest = sum_of_rest(drawing, fork.node, branches, &others);
    bool has_rest = branches && reaches(drawing, rest.total_ns, SHOWN_PERCENT);
    const Node *callee = costliest_callee(drawing->tree, fork.node);
    size_t indent = drawing->indent->len;
    for (unsigned i = 0; i < branches; i++) {
        bool is_last = i + 1 == branches && !has_rest;
        Pair pair = pair_below(drawing->median, fork, callee);
        write_row(drawing, pair, is_last ? "└ " : "├ ");
        g_string_append(drawing->indent, is_last ? "  " : "│ ");
        write_below(drawing, pair);
        g_string_truncate(drawing->indent, indent);
        callee = node_or_null(drawing->tree, callee->next_sibling);
    }
    if (has_rest)
        write_sum(drawing, rest, "└ ", view_amount(others, "more callee", NULL));
}

void slow_path_write_text(const Output *output, const Profile *tree, const Profile *median) {
    Pair top = first_pair(tree, median);
    if (!top.node)
        return;
    int64_t blocked_ns = 0, preempted_ns = 0; /* none with --clock cpu */
    for (uint32_t i = 0; i < tree->nodes->len; i++) {
        blocked_ns += profile_node(tree, i)->blocked_ns;
        preempted_ns += profile_node(tree, i)->preempted_ns;
    }
    int64_t notable_ns = top.node->total_ns / 100;
    const Column columns[] = {
        {.title = "share"},
        {.title = "total"},
        {.title = "self", .drop_order = 1},
        {.title = blocked_ns > notable_ns ? "blocked" : NULL, .drop_order = 2},
        {.title = preempted_ns > notable_ns ? "preempted" : NULL, .drop_order = 3},
        {.title = "calls"},
        {.title = median ? "in median" : NULL},
        {.title = median ? "calls" : NULL, .drop_order = 4},
        {.title = "function", .flags = COLUMN_ELASTIC},
    };
    g_autoptr(GString) indent = g_string_new(NULL);
    Drawing drawing = {.output = output,
                       .tree = tree,
                       .median = median,
                       .whole_ns = top.node->total_ns,
                       .table = table_begin(output, NULL, NULL, columns, G_N_ELEMENTS(columns)),
                       .indent = indent};
    write_row(&drawing, top, "");
    write_below(&drawing, top);
    table_end(drawing.table);
}

char *slow_path_summary(const Output *output, const Profile *tree) {
    const Node *top = first_pair(tree, NULL).node, *node = top;
    if (!top)
        return g_strdup("no time");
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    while (dominates(costliest_callee(tree, node), top)) {
        node = costliest_callee(tree, node);
        g_ptr_array_add(path, (void *)node->function);
    }
    const Node *callee = costliest_callee(tree, top);
    if (node == top && callee && callee->total_ns > top->self_ns)
        g_ptr_array_add(path, (void *)(node = callee)->function);
    g_autofree char *names = view_stack_text(output, (const Function **)path->pdata, path->len);
    int64_t ns = path->len ? node->total_ns : node->self_ns;
    return g_strdup_printf("%s in %s", format_percent((double)ns, (double)top->total_ns).text,
                           path->len ? names : "its own code");
}

void slow_path_write_json(const Output *output, Json *json, const Profile *tree,
                          const Profile *median) {
    static const Column columns[] = {
        {.key = "name"},         {.key = "calls"},      {.key = "total_ns"},
        {.key = "self_ns"},      {.key = "blocked_ns"}, {.key = "preempted_ns"},
        {.key = "median_calls"}, {.key = "median_ns"},
    };
    bool knows_waits = view_knows_waits(tree);
    Table *table = table_begin(output, json, "path", columns, G_N_ELEMENTS(columns));
    for (Pair pair = first_pair(tree, median); pair.node && pair.node->depth <= MOST_LISTED_LEVELS;
         pair = pair_below(median, pair, costliest_callee(tree, pair.node))) {
        const Node *usual = pair.twin == NO_TWIN ? &(Node){0} : profile_node(median, pair.twin);
        table_function(table, pair.node->function);
        table_count(table, pair.node->calls);
        table_duration(table, pair.node->total_ns);
        table_duration(table, pair.node->self_ns);
        view_known_time_cell(table, knows_waits ? pair.node->blocked_ns : -1);
        view_known_time_cell(table, knows_waits ? pair.node->preempted_ns : -1);
        table_count(table, usual->calls);
        table_duration(table, usual->total_ns);
    }
    table_end(table);
}
