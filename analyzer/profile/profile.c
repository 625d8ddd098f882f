#include "profile/profile.h"

#include "base/error.h"
#include "calls/function_match.h"

enum { FIRST_INDEX_BITS = 6, FEWEST_TRUSTED_SAMPLES = 5 };

/* Node indices, open-addressed by parent and function; 0 is a free slot. A GHashTable would need a
 * separately allocated key for each of a million nodes. */
struct ProfileIndex {
    unsigned bits;
    uint32_t slots[];
};

static uint32_t *find_slot(const Profile *profile, uint32_t parent, const Function *function) {
    struct ProfileIndex *index = profile->index;
    size_t mask = ((size_t)1 << index->bits) - 1;
    uint64_t key = (uintptr_t)function ^ (uint64_t)parent << 32 ^ parent;
    for (size_t at = key * 0x9E3779B97F4A7C15u >> (64 - index->bits);; at = (at + 1) & mask) {
        const Node *node = profile_node(profile, index->slots[at]);
        if (!index->slots[at] || (node->parent == parent && node->function == function))
            return &index->slots[at];
    }
}

static void build_index(Profile *profile, unsigned bits) {
    g_free(profile->index);
    profile->index = g_malloc0(sizeof *profile->index + (sizeof(uint32_t) << bits));
    profile->index->bits = bits;
    for (uint32_t i = 1; i < profile->nodes->len; i++) {
        const Node *node = profile_node(profile, i);
        *find_slot(profile, node->parent, node->function) = i;
    }
}

Profile *profile_new(void) {
    Profile *profile = g_new(Profile, 1);
    *profile = (Profile){
        .run = {.command = "",
                .filters = "",
                .patch = "",
                .untimed_libcalls = "",
                .escaping_libcalls = ""},
        .nodes = g_array_new(false, true, sizeof(Node)),
        .functions = g_array_new(false, true, sizeof(FunctionCost)),
        .addresses = g_array_new(false, true, sizeof(AddressCost)),
        .marks = g_array_new(false, true, sizeof(MarkCount)),
        .processes = g_ptr_array_new(),
        .threads = g_ptr_array_new(),
        .modules = g_ptr_array_new(),
        .patched = patched_modules_new(),
        .warnings = g_ptr_array_new_with_free_func(g_free),
        .storage = g_ptr_array_new_with_free_func(g_free),
    };
    g_array_set_size(profile->nodes, 1);
    build_index(profile, FIRST_INDEX_BITS);
    return profile;
}

void profile_free(Profile *profile) {
    if (!profile)
        return;
    g_array_unref(profile->nodes);
    g_array_unref(profile->functions);
    g_array_unref(profile->addresses);
    g_array_unref(profile->marks);
    g_ptr_array_unref(profile->processes);
    g_ptr_array_unref(profile->threads);
    g_ptr_array_unref(profile->modules);
    patched_modules_clear(&profile->patched);
    g_ptr_array_unref(profile->warnings);
    g_ptr_array_unref(profile->storage);
    profile_free(profile->idle);
    g_free(profile->index);
    g_free(profile);
}

uint32_t profile_add_node(Profile *profile, uint32_t parent, const Function *function) {
    uint32_t *slot = find_slot(profile, parent, function);
    if (*slot)
        return *slot;
    uint32_t added = *slot = profile->nodes->len;
    uint32_t depth = profile_node(profile, parent)->depth + 1;
    Node node = {.function = function, .parent = parent, .depth = depth};
    g_array_append_val(profile->nodes, node);
    if (added >> (profile->index->bits - 1))
        build_index(profile, profile->index->bits + 1);
    return added;
}

uint32_t profile_find_node(const Profile *profile, uint32_t parent, const Function *function) {
    return *find_slot(profile, parent, function);
}

void node_add_costs(Node *sum, const Node *part) {
    sum->calls += part->calls;
    sum->self_ns += part->self_ns;
    sum->blocked_ns += part->blocked_ns;
    sum->preempted_ns += part->preempted_ns;
    sum->hooks_ns += part->hooks_ns;
}

void profile_add(Profile *profile, const Profile *other) {
    g_autofree uint32_t *indices = g_new0(uint32_t, other->nodes->len);
    for (uint32_t i = 1; i < other->nodes->len; i++) {
        const Node *from = profile_node(other, i);
        indices[i] = profile_add_node(profile, indices[from->parent], from->function);
        node_add_costs(profile_node(profile, indices[i]), from);
    }
}

/* ---- What follows from the nodes ---- */

/* Larger times first; ties go by name, so that equal input gives equal output. */
static int compare_costs(int64_t a_ns, int64_t b_ns, const Function *a, const Function *b) {
    if (a_ns != b_ns)
        return a_ns > b_ns ? -1 : 1;
    return strcmp(a->name, b->name);
}

static int compare_siblings(const void *left, const void *right, void *profile) {
    const Node *a = profile_node(profile, *(const uint32_t *)left);
    const Node *b = profile_node(profile, *(const uint32_t *)right);
    return compare_costs(a->total_ns, b->total_ns, a->function, b->function);
}

static int compare_functions(const void *left, const void *right) {
    const FunctionCost *a = left, *b = right;
    return compare_costs(a->self_ns, b->self_ns, a->function, b->function);
}

static void sum_and_link(Profile *profile) {
    for (uint32_t i = 0; i < profile->nodes->len; i++) {
        Node *node = profile_node(profile, i);
        node->total_ns = node->self_ns;
        node->first_child = 0;
    }
    for (uint32_t i = profile->nodes->len - 1; i != PROFILE_ROOT; i--) {
        Node *node = profile_node(profile, i), *parent = profile_node(profile, node->parent);
        parent->total_ns += node->total_ns;
        node->next_sibling = parent->first_child;
        parent->first_child = i;
    }
}

static void sort_siblings(Profile *profile) {
    g_autoptr(GArray) children = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0; i < profile->nodes->len; i++) {
        uint32_t *link = &profile_node(profile, i)->first_child;
        if (!*link || !profile_node(profile, *link)->next_sibling)
            continue;
        g_array_set_size(children, 0);
        for (uint32_t child = *link; child; child = profile_node(profile, child)->next_sibling)
            g_array_append_val(children, child);
        g_array_sort_with_data(children, compare_siblings, profile);
        for (guint rank = 0; rank < children->len; rank++) {
            *link = g_array_index(children, uint32_t, rank);
            link = &profile_node(profile, *link)->next_sibling;
        }
        *link = 0;
    }
}

typedef struct {
    FunctionCost cost;
    uint32_t outermost; /* its last node that had no ancestor of the same function */
} FunctionSum;

static void add_to_function(Profile *profile, uint32_t index, GHashTable *sums, GArray *path) {
    Node *node = profile_node(profile, index);
    FunctionSum *sum = g_hash_table_lookup(sums, node->function);
    if (!sum) {
        sum = g_new0(FunctionSum, 1);
        sum->cost.function = node->function;
        g_hash_table_insert(sums, (void *)node->function, sum);
    }
    if (path->len <= node->depth)
        g_array_set_size(path, node->depth + 1);
    g_array_index(path, uint32_t, node->depth) = index;

    uint32_t depth = profile_node(profile, sum->outermost)->depth;
    node->recursive = sum->outermost && depth < node->depth &&
                      g_array_index(path, uint32_t, depth) == sum->outermost;
    if (!node->recursive) {
        sum->outermost = index;
        sum->cost.total_ns += node->total_ns;
    }
    sum->cost.calls += node->calls;
    sum->cost.self_ns += node->self_ns;
    sum->cost.blocked_ns += node->blocked_ns;
    sum->cost.preempted_ns += node->preempted_ns;
    sum->cost.hooks_ns += node->hooks_ns;
}

uint32_t profile_next_node(const Profile *profile, uint32_t index) {
    if (profile_node(profile, index)->first_child)
        return profile_node(profile, index)->first_child;
    while (index != PROFILE_ROOT && !profile_node(profile, index)->next_sibling)
        index = profile_node(profile, index)->parent;
    return profile_node(profile, index)->next_sibling;
}

static void sum_functions(Profile *profile) {
    g_autoptr(GHashTable) sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GArray) path = g_array_new(false, true, sizeof(uint32_t));
    for (uint32_t i = profile_next_node(profile, PROFILE_ROOT); i;
         i = profile_next_node(profile, i))
        add_to_function(profile, i, sums, path);

    /* In the order of the nodes, not of the table, so that ties do not depend on addresses. */
    g_array_set_size(profile->functions, 0);
    for (uint32_t i = 1; g_hash_table_size(sums); i++) {
        const FunctionSum *sum = g_hash_table_lookup(sums, profile_node(profile, i)->function);
        if (sum) {
            g_array_append_val(profile->functions, sum->cost);
            g_hash_table_remove(sums, sum->cost.function);
        }
    }
    g_array_sort(profile->functions, compare_functions);
}

void profile_finish(Profile *profile) {
    sum_and_link(profile);
    sort_siblings(profile);
    sum_functions(profile);
}

GPtrArray *profile_function_list(const Profile *profile) {
    GPtrArray *list = g_ptr_array_sized_new(profile->functions->len);
    for (guint i = 0; i < profile->functions->len; i++)
        g_ptr_array_add(list, (void *)g_array_index(profile->functions, FunctionCost, i).function);
    return list;
}

char *profile_describe_partial_calls(const Profile *profile, guint most) {
    g_autoptr(GString) names = g_string_new(NULL);
    guint count = 0;
    for (guint i = 0; i < profile->functions->len; i++) {
        const Function *function = g_array_index(profile->functions, FunctionCost, i).function;
        if (function->calls_are_partial && count++ < most)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", function->short_name);
    }
    if (count > most)
        g_string_append_printf(names, " and %u more", count - most);
    return count ? g_strdup_printf("To keep to FTRACE_OVERHEAD, tracing stopped for %s. Such a "
                                   "count is a lower bound (>=), and the time comes from samples.",
                                   names->str)
                 : NULL;
}

/* The name may well be right: much of a program's source has no calls in its ordinary build. */
static void explain_absence(const Profile *profile, const GPtrArray *functions, const char *pattern,
                            GError **error) {
    if (function_pattern_is_ambiguous(functions, pattern))
        return;
    g_autoptr(GError) unmatched = g_steal_pointer(error);
    fail(error, "%s\nAn inlined function has no calls: try --sample, then --lines on its caller.%s",
         unmatched->message,
         profile->run.libcall_modules ? "" : " A library's needs --libcalls or --patch=GLOBS.");
}

GPtrArray *profile_find_functions(const Profile *profile, const char *pattern, GError **error) {
    g_autoptr(GPtrArray) functions = profile_function_list(profile);
    GPtrArray *found = functions_matching(functions, pattern, error);
    if (!found && error && profile->run.traced_by == TRACED_BY_PATCHES)
        explain_absence(profile, functions, pattern, error);
    return found;
}

bool profile_time_is_uncertain(const Profile *profile, int64_t self_ns, uint64_t calls) {
    const RunInfo *run = &profile->run;
    if (run->time_source && run->time_source != FT_SOURCE_EVERY_CALL)
        return (double)self_ns < FEWEST_TRUSTED_SAMPLES * (double)run->time_period_ns;
    return (double)self_ns < (double)calls * run->call_cost_ns;
}
