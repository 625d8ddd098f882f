#include "output/views/exclusions.h"

#include "output/views/view.h"

enum {
    CHEAP_SELF_NS = 500,   /* per call; against more work than this, the hooks hardly count */
    LIGHT_TOTAL_NS = 2000, /* per call; what takes longer gives the tree its shape, and stays */
    MOST_CAREFUL_ROUNDS = 100,
};
static const double ENOUGH = 0.9; /* of the calls */

typedef struct {
    const Profile *profile;
    Exclusions *result;
    Choice **of_node;
    GPtrArray *small; /* the Choices that may be excluded, by falling calls */
} Chooser;

/* The shim matches globs against ELF symbols without the compiler's suffixes. A byte that means
 * something to a glob, a list or a shell becomes a wildcard. */
char *exclusion_pattern(const Function *function) {
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_$";
    const char *symbol = function->symbol;
    size_t length = *symbol ? 1 + strcspn(symbol + 1, ".") : 0;
    return g_strcanon(g_strndup(symbol, length), plain, '?');
}

static int64_t less_waits(int64_t self_ns, int64_t blocked_ns, int64_t preempted_ns) {
    return MAX(self_ns - blocked_ns - preempted_ns, 0);
}

static bool is_light(const FunctionCost *cost) {
    return cost->total_ns / MAX(cost->calls, 1) < LIGHT_TOTAL_NS;
}

static bool is_small(const FunctionCost *cost) {
    return cost->function->kind == FUNCTION_TRACED && !cost->function->nameless &&
           cost->calls >= FEWEST_EXCLUDED_CALLS && cost->self_ns / cost->calls < CHEAP_SELF_NS &&
           is_light(cost);
}

static bool is_notable(const Chooser *chooser, int64_t ns) {
    return ns > 0 && (double)ns >= NOTABLE_SHARE_OF_TIME * (double)chooser->result->running_ns;
}

static int compare_calls(const void *left, const void *right) {
    const FunctionCost *a = (*(Choice *const *)left)->cost, *b = (*(Choice *const *)right)->cost;
    return (a->calls < b->calls) - (a->calls > b->calls);
}

static int compare_held(const void *left, const void *right) {
    const Choice *a = *(Choice *const *)left, *b = *(Choice *const *)right;
    return (a->held_ns < b->held_ns) - (a->held_ns > b->held_ns);
}

/* ---- The whole ---- */

/* Without context switches, waiting shows only in a thread's CPU clock. */
static double unrecorded_waits_ns(const Report *report) {
    const GPtrArray *threads = report->profile->threads;
    double waits_ns = 0;
    for (guint i = 0; i < threads->len && !report->selection->cpu_clock; i++) {
        const ThreadInfo *thread = threads->pdata[i];
        if (thread->blocked_ns < 0 && thread->cpu_ns >= 0)
            waits_ns += (double)MIN(MAX(thread->end_ns - thread->start_ns - thread->cpu_ns, 0),
                                    thread->total_ns);
    }
    return waits_ns;
}

static void list_choices(Chooser *chooser, const Report *report) {
    const Profile *profile = chooser->profile;
    GArray *choices = g_array_set_size(chooser->result->choices, profile->functions->len);
    g_autoptr(GHashTable) by_function = g_hash_table_new(NULL, NULL);
    int64_t own_ns = 0, small_ns = 0;
    for (guint i = 0; i < choices->len; i++) {
        const FunctionCost *cost = &g_array_index(profile->functions, FunctionCost, i);
        Choice *choice = &g_array_index(choices, Choice, i);
        *choice =
            (Choice){.cost = cost,
                     .role = is_light(cost) ? ROLE_MINOR : ROLE_STRUCTURE,
                     .own_ns = less_waits(cost->self_ns, cost->blocked_ns, cost->preempted_ns)};
        g_hash_table_insert(by_function, (void *)cost->function, choice);
        own_ns += choice->own_ns;
        if (is_small(cost)) {
            g_ptr_array_add(chooser->small, choice);
            small_ns += choice->own_ns;
        }
    }
    g_ptr_array_sort(chooser->small, compare_calls);
    chooser->result->running_ns =
        MAX(own_ns - (int64_t)MIN(unrecorded_waits_ns(report), (double)own_ns), small_ns);
    for (uint32_t i = 1; i < profile->nodes->len; i++)
        chooser->of_node[i] = g_hash_table_lookup(by_function, profile_node(profile, i)->function);
}

/* ---- Choosing ---- */

/* Static functions of one name, and clones, cannot be excluded apart. */
static void spare_namesakes_of_hot(const Chooser *chooser) {
    const GArray *choices = chooser->result->choices;
    g_autoptr(GHashTable) hot = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < choices->len; i++)
        if (g_array_index(choices, Choice, i).role == ROLE_HOT)
            g_hash_table_add(hot,
                             exclusion_pattern(g_array_index(choices, Choice, i).cost->function));
    for (guint i = 0; i < chooser->small->len; i++) {
        Choice *choice = chooser->small->pdata[i];
        g_autofree char *pattern =
            choice->role == ROLE_EXCLUDED ? exclusion_pattern(choice->cost->function) : NULL;
        if (pattern && g_hash_table_contains(hot, pattern))
            choice->role = ROLE_MINOR;
    }
}

static void exclude_most_called(const Chooser *chooser) {
    double wanted = ENOUGH * (double)chooser->result->all_calls;
    for (guint i = 0; i < chooser->small->len; i++) {
        Choice *choice = chooser->small->pdata[i];
        if (choice->role == ROLE_HOT)
            continue;
        choice->role = wanted > 0 ? ROLE_EXCLUDED : ROLE_MINOR;
        wanted -= (double)choice->cost->calls;
    }
}

/* An excluded function's time goes to its caller, and on up to the first that stays. Each function
 * on the way is given what it would hold if it stayed. */
static void pass_time_up(const Chooser *chooser) {
    const Profile *profile = chooser->profile;
    const GArray *choices = chooser->result->choices;
    for (guint i = 0; i < choices->len; i++)
        g_array_index(choices, Choice, i).held_ns = 0;
    g_autofree int64_t *passed_ns = g_new0(int64_t, profile->nodes->len);
    for (uint32_t i = profile->nodes->len - 1; i != PROFILE_ROOT; i--) {
        const Node *node = profile_node(profile, i);
        Choice *choice = chooser->of_node[i];
        int64_t ns = passed_ns[i] + less_waits(node->self_ns, node->blocked_ns, node->preempted_ns);
        if (choice->role == ROLE_EXCLUDED)
            passed_ns[node->parent] += ns;
        if (choice->role != ROLE_EXCLUDED || !node->recursive)
            choice->held_ns += ns;
    }
}

/* A hot spot may be spread over several small functions. Keeping the innermost that holds a notable
 * share is enough, and its wrappers can still go. With `all`, they stay too. */
static bool keep_hidden_hot_spot(const Chooser *chooser, bool all) {
    Choice *least = NULL;
    for (guint i = 0; i < chooser->small->len; i++) {
        Choice *choice = chooser->small->pdata[i];
        if (choice->role != ROLE_EXCLUDED || !is_notable(chooser, choice->held_ns))
            continue;
        if (!least || choice->held_ns < least->held_ns)
            least = choice;
        if (all)
            choice->role = ROLE_HOT;
    }
    if (least)
        least->role = ROLE_HOT;
    return least != NULL;
}

/* Of the functions that are not excluded. */
static void mark_hot(const Chooser *chooser) {
    const GArray *choices = chooser->result->choices;
    for (guint i = 0; i < choices->len; i++) {
        Choice *choice = &g_array_index(choices, Choice, i);
        if (choice->role != ROLE_EXCLUDED &&
            is_notable(chooser, MAX(choice->own_ns, choice->held_ns)))
            choice->role = ROLE_HOT;
    }
}

static void give_roles(const Chooser *chooser) {
    mark_hot(chooser);
    unsigned round = 0;
    do {
        exclude_most_called(chooser);
        pass_time_up(chooser);
    } while (keep_hidden_hot_spot(chooser, round++ >= MOST_CAREFUL_ROUNDS));
    mark_hot(chooser);
    spare_namesakes_of_hot(chooser);
    pass_time_up(chooser);
}

Exclusions exclusions_choose(const Report *report) {
    Exclusions result = {.choices = g_array_new(false, false, sizeof(Choice)),
                         .excluded = g_ptr_array_new(),
                         .kept = g_ptr_array_new(),
                         .all_calls = view_call_count(report->profile)};
    g_autofree Choice **of_node = g_new0(Choice *, report->profile->nodes->len);
    g_autoptr(GPtrArray) small = g_ptr_array_new();
    Chooser chooser = {report->profile, &result, of_node, small};
    list_choices(&chooser, report);
    give_roles(&chooser);
    for (guint i = 0; i < small->len; i++) {
        Choice *choice = small->pdata[i];
        if (choice->role == ROLE_HOT) {
            g_ptr_array_add(result.kept, choice);
        } else if (choice->role == ROLE_EXCLUDED) {
            g_ptr_array_add(result.excluded, choice);
            result.excluded_calls += choice->cost->calls;
            result.excluded_ns += choice->own_ns;
        }
    }
    g_ptr_array_sort(result.kept, compare_held);
    return result;
}

void exclusions_clear(Exclusions *exclusions) {
    g_array_unref(exclusions->choices);
    g_ptr_array_unref(exclusions->excluded);
    g_ptr_array_unref(exclusions->kept);
}
