/* The weights of its samples are an unbiased estimate of a library function's time. But most call
 * paths run for less than one sample's weight, and cannot pay for the sample that happened to hit
 * them; dropping the rest would understate libraries badly. So the other paths to the same calling
 * function pay it, in proportion to their time. */
#include "profile/sampled_leaves.h"

/* No path is asked for less than this part of a sample, which bounds the number of leaves. */
enum { SHARES_PER_SAMPLE = 16 };

/* What a calling function still owes to one path through untraced functions. */
typedef struct {
    GBytes *path;
    uint32_t sample; /* a node with that path */
    double ns;
    double samples;
} Debt;

typedef struct {
    GArray *debts;
    GHashTable *places; /* of the debts, by their path; 1 is the first */
    GArray *nodes;      /* of the tally */
} Debtor;

bool samples_are_in_tracer(const Process *process, const TreeNode *node) {
    if (ft_code_kind(node->code) != FT_SAMPLE)
        return false;
    const Location *location = process_address(process, node->code & FT_OPERAND_MASK);
    return !location || !location->function ||
           g_str_has_prefix(location->function->symbol, "__cyg_profile_func_");
}

const Function *sampled_function(const Process *process, const TreeNode *node) {
    uint32_t operand = node->code & FT_OPERAND_MASK;
    if (ft_code_kind(node->code) == TALLY_GENERATED_CODE)
        return operand ? code_map_function(process->generated_code, operand)
                       : process_unknown_code(process);
    if (ft_code_kind(node->code) != FT_SAMPLE || samples_are_in_tracer(process, node))
        return NULL;
    const Function *function = process_address(process, operand)->function;
    return function->kind == FUNCTION_SAMPLED ? function : NULL;
}

static bool is_via(const Tally *tally, uint32_t node) {
    return ft_code_kind(tally->nodes[node].code) == FT_VIA;
}

uint32_t sampled_frame(const Tally *tally, uint32_t sample) {
    uint32_t node = tally->nodes[sample].parent;
    while (is_via(tally, node))
        node = tally->nodes[node].parent;
    return node;
}

void sampled_path(const Process *process, const Tally *tally, uint32_t sample, GPtrArray *path) {
    enum { LONGEST_PATH = 256 };
    const TreeNode *node = &tally->nodes[sample];
    const Function *function = sampled_function(process, node);
    g_ptr_array_set_size(path, 0);
    if (function)
        g_ptr_array_add(path, (void *)function);
    bool has_samples = function || (ft_code_kind(node->code) == FT_SAMPLE &&
                                    !samples_are_in_tracer(process, node));
    for (uint32_t at = node->parent; has_samples && is_via(tally, at) && path->len < LONGEST_PATH;
         at = tally->nodes[at].parent)
        g_ptr_array_add(path,
                        (void *)process_function(process, tally->nodes[at].code & FT_OPERAND_MASK));
}

static void free_debtor(void *data) {
    Debtor *debtor = data;
    for (guint i = 0; i < debtor->debts->len; i++)
        g_bytes_unref(g_array_index(debtor->debts, Debt, i).path);
    g_hash_table_unref(debtor->places);
    g_array_unref(debtor->debts);
    g_array_unref(debtor->nodes);
    g_free(debtor);
}

static void add_debt(GHashTable *debtors, uint32_t caller_code, Debt debt) {
    Debtor *debtor = g_hash_table_lookup(debtors, GUINT_TO_POINTER(caller_code));
    if (!debtor) {
        debtor = g_new(Debtor, 1);
        *debtor = (Debtor){g_array_new(false, false, sizeof(Debt)),
                           g_hash_table_new(g_bytes_hash, g_bytes_equal),
                           g_array_new(false, false, sizeof(uint32_t))};
        g_hash_table_insert(debtors, GUINT_TO_POINTER(caller_code), debtor);
    }
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(debtor->places, debt.path));
    if (!place) {
        g_array_append_val(debtor->debts, debt);
        g_hash_table_insert(debtor->places, debt.path, GUINT_TO_POINTER(debtor->debts->len));
        return;
    }
    Debt *known = &g_array_index(debtor->debts, Debt, place - 1);
    known->ns += debt.ns;
    known->samples += debt.samples;
    g_bytes_unref(debt.path);
}

static int compare_by_time(const void *left, const void *right, void *data) {
    const int64_t *running_ns = data;
    int64_t a = running_ns[*(const uint32_t *)left], b = running_ns[*(const uint32_t *)right];
    return (a < b) - (a > b);
}

/* `others_ns` is what the debts after this one still need. */
static void pay_debt(const Debt *debt, double others_ns, const GArray *nodes, int64_t *running_ns,
                     GArray *leaves) {
    double available_ns = 0;
    for (guint i = 0; i < nodes->len; i++)
        available_ns += (double)running_ns[g_array_index(nodes, uint32_t, i)];
    double owed_ns = debt->ns * MIN(1, available_ns / (debt->ns + others_ns));
    double part = owed_ns / MAX(available_ns, 1);
    double smallest_ns = debt->ns / debt->samples / SHARES_PER_SAMPLE;
    for (guint i = 0; i < nodes->len && owed_ns >= 1; i++) {
        uint32_t node = g_array_index(nodes, uint32_t, i);
        double share_ns = MAX((double)running_ns[node] * part, smallest_ns);
        share_ns = MIN(share_ns, MIN(owed_ns, (double)MAX_NS));
        SampledLeaf leaf = {node, debt->sample, MIN((int64_t)share_ns, running_ns[node])};
        running_ns[node] -= leaf.ns;
        owed_ns -= (double)leaf.ns;
        if (leaf.ns)
            g_array_append_val(leaves, leaf);
    }
}

static void pay_debts(Debtor *debtor, int64_t *running_ns, GArray *leaves) {
    g_array_sort_with_data(debtor->nodes, compare_by_time, running_ns);
    double others_ns = 0;
    for (guint i = 0; i < debtor->debts->len; i++)
        others_ns += g_array_index(debtor->debts, Debt, i).ns;
    for (guint i = 0; i < debtor->debts->len; i++) {
        const Debt *debt = &g_array_index(debtor->debts, Debt, i);
        others_ns = MAX(others_ns - debt->ns, 0);
        pay_debt(debt, others_ns, debtor->nodes, running_ns, leaves);
    }
}

GArray *take_sampled_leaves(const Process *process, const Tally *tally, int64_t *running_ns) {
    GArray *leaves = g_array_new(false, false, sizeof(SampledLeaf));
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    g_autoptr(GHashTable) debtors = g_hash_table_new_full(NULL, NULL, NULL, free_debtor);
    for (uint32_t i = 1; i < tally->count; i++) {
        const TreeNode *node = &tally->nodes[i];
        if (!node->count || ft_code_kind(node->code) == FT_ENTER)
            continue;
        sampled_path(process, tally, i, path);
        if (!path->len)
            continue;
        int64_t weight_ns = trace_clock_duration(&process->trace->clock, (double)node->ticks);
        SampledLeaf leaf = {sampled_frame(tally, i), i, weight_ns};
        if (leaf.caller) {
            leaf.ns = MIN(weight_ns, running_ns[leaf.caller]);
            running_ns[leaf.caller] -= leaf.ns;
        }
        g_array_append_val(leaves, leaf);
        double unpaid_ns = (double)(weight_ns - leaf.ns);
        if (unpaid_ns > 0)
            add_debt(debtors, tally->nodes[leaf.caller].code,
                     (Debt){g_bytes_new(path->pdata, path->len * sizeof *path->pdata), i, unpaid_ns,
                            (double)node->count});
    }
    if (g_hash_table_size(debtors) == 0)
        return leaves;

    for (uint32_t i = 1; i < tally->count; i++) {
        Debtor *debtor = g_hash_table_lookup(debtors, GUINT_TO_POINTER(tally->nodes[i].code));
        if (debtor && running_ns[i])
            g_array_append_val(debtor->nodes, i);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, debtors);
    for (void *debtor; g_hash_table_iter_next(&each, NULL, &debtor);)
        pay_debts(debtor, running_ns, leaves);
    return leaves;
}
