/* The weights of its samples are an unbiased estimate of a library function's time. But most call
 * paths run for less than one sample's weight, and cannot pay for the sample that happened to hit
 * them; dropping the rest would understate libraries badly. So the other paths to the same calling
 * function pay it, in proportion to their time. */
#include "profile/sampled_leaves.h"

/* No path is asked for less than this part of a sample, which bounds the number of leaves. */
enum { SHARES_PER_SAMPLE = 16 };

/* What a calling function still owes to one uninstrumented function. */
typedef struct {
    const Function *function;
    double ns;
    double samples;
} Debt;

typedef struct {
    GArray *debts;
    GArray *nodes; /* of the tally */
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

static void free_debtor(void *data) {
    Debtor *debtor = data;
    g_array_unref(debtor->debts);
    g_array_unref(debtor->nodes);
    g_free(debtor);
}

static void add_debt(GHashTable *debtors, uint32_t caller_code, Debt debt) {
    Debtor *debtor = g_hash_table_lookup(debtors, GUINT_TO_POINTER(caller_code));
    if (!debtor) {
        debtor = g_new(Debtor, 1);
        *debtor = (Debtor){g_array_new(false, false, sizeof(Debt)),
                           g_array_new(false, false, sizeof(uint32_t))};
        g_hash_table_insert(debtors, GUINT_TO_POINTER(caller_code), debtor);
    }
    for (guint i = 0; i < debtor->debts->len; i++) {
        Debt *known = &g_array_index(debtor->debts, Debt, i);
        if (known->function == debt.function) {
            known->ns += debt.ns;
            known->samples += debt.samples;
            return;
        }
    }
    g_array_append_val(debtor->debts, debt);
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
        SampledLeaf leaf = {node, debt->function, MIN((int64_t)share_ns, running_ns[node])};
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
    g_autoptr(GHashTable) debtors = g_hash_table_new_full(NULL, NULL, NULL, free_debtor);
    for (uint32_t i = 1; i < tally->count; i++) {
        const TreeNode *node = &tally->nodes[i];
        const Function *function = node->count ? sampled_function(process, node) : NULL;
        if (!function)
            continue;
        int64_t weight_ns = trace_clock_duration(&process->trace->clock, (double)node->ticks);
        SampledLeaf leaf = {node->parent, function, weight_ns};
        if (leaf.caller) {
            leaf.ns = MIN(weight_ns, running_ns[leaf.caller]);
            running_ns[leaf.caller] -= leaf.ns;
        }
        g_array_append_val(leaves, leaf);
        double unpaid_ns = (double)(weight_ns - leaf.ns);
        if (unpaid_ns > 0)
            add_debt(debtors, tally->nodes[leaf.caller].code,
                     (Debt){function, unpaid_ns, (double)node->count});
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
