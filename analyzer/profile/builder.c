#include "profile/builder.h"

#include "calls/excerpt.h"
#include "calls/thread_times.h"
#include "profile/books.h"
#include "profile/sampled_leaves.h"

/* The adding of one thread. The arrays have an entry for each node of the tally. */
typedef struct {
    Builder *builder;
    const Selection *selection;
    RunInfo *run;
    const Process *process;
    const Tally *tally;
    ThreadInfo *info;
    int64_t *running_ns; /* of a frame: on the CPU, compensated, and in no sampled leaf */
    int64_t *hooks_ns;   /* what compensation takes from it, unless the selection is raw */
    Place *places;
    GPtrArray *path; /* for any function's use */
} Addition;

static guint hash_address(const void *data) {
    const AddressCost *cost = data;
    return g_int64_hash(&cost->offset) + cost->function->index * 0x9E3779B1u;
}

static gboolean addresses_are_equal(const void *left, const void *right) {
    const AddressCost *a = left, *b = right;
    return a->module == b->module && a->offset == b->offset && a->call == b->call &&
           a->function == b->function;
}

Builder builder_start(Profile *profile, const FrameFilter *filter, const Selection *selection) {
    return (Builder){
        .selector = selector_start(profile, filter, selection),
        .addresses = g_hash_table_new_full(hash_address, addresses_are_equal, g_free, NULL),
        .marks = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .room_ns = MAX_NS,
    };
}

static bool is_frame(const TreeNode *node) {
    return ft_code_kind(node->code) == FT_ENTER;
}

static bool is_sample(const TreeNode *node) {
    FtEventKind kind = ft_code_kind(node->code);
    return kind == FT_SAMPLE || kind == TALLY_GENERATED_CODE;
}

static int64_t add_ns(int64_t a_ns, int64_t b_ns) {
    return MIN(a_ns + b_ns, MAX_NS);
}

static int64_t ns_of(const Addition *addition, double ticks) {
    return trace_clock_duration(&addition->process->trace->clock, ticks);
}

const Function *tally_entry(const Process *process, const Tally *tally) {
    g_autofree uint64_t *below = g_new0(uint64_t, tally->count);
    uint32_t costliest = 0;
    for (uint32_t i = tally->count - 1; i > 0; i--) {
        const TreeNode *node = &tally->nodes[i];
        if (!is_frame(node) && ft_code_kind(node->code) != FT_STATE)
            continue;
        below[i] += node->ticks;
        if (node->parent)
            below[node->parent] += below[i];
        else if (is_frame(node) && below[i] >= below[costliest])
            costliest = i;
    }
    return costliest ? process_function(process, tally->nodes[costliest].code) : NULL;
}

/* ---- Time on the CPU ---- */

static void compensate(const Addition *addition, FtSource source) {
    const Tally *tally = addition->tally;
    const Process *process = addition->process;
    g_autofree double *callees_ticks = g_new0(double, tally->count);
    for (uint32_t i = tally->count - 1; i > 0; i--) {
        const TreeNode *node = &tally->nodes[i];
        double calls = (double)node->count;
        if (ft_code_kind(node->code) == FT_LEFT_OUT)
            callees_ticks[node->parent] +=
                hook_cost_of_left_out(process->costs[ft_left_out_entry(node->code)], calls, source);
        if (!is_frame(node))
            continue;
        HookCost cost = hook_cost_in_self_times(process_call_cost(process, node->code), source);
        callees_ticks[node->parent] += calls * cost.caller;
        double hook_ticks = calls * cost.callee + callees_ticks[i];
        int64_t measured_ns = ns_of(addition, (double)node->ticks);
        int64_t compensated_ns = ns_of(addition, (double)node->ticks - hook_ticks);
        addition->running_ns[i] = addition->selection->raw ? measured_ns : compensated_ns;
        addition->hooks_ns[i] = MAX(measured_ns - compensated_ns, 0);
    }
}

/* Without context switches, only the samples of a CPU timer tell running from waiting. */
static void estimate_from_samples(const Addition *addition) {
    for (uint32_t i = 1; i < addition->tally->count; i++) {
        const TreeNode *node = &addition->tally->nodes[i];
        if (is_sample(node) &&
            (addition->selection->raw || !samples_are_in_tracer(addition->process, node))) {
            int64_t *running_ns = &addition->running_ns[sampled_frame(addition->tally, i)];
            *running_ns = add_ns(*running_ns, ns_of(addition, (double)node->ticks));
        }
    }
}

/* ---- Nodes ---- */

/* Nothing real fills the room; a hostile file must not overflow the sums. */
static int64_t admit(const Addition *addition, int64_t ns) {
    ns = MIN(ns, addition->builder->room_ns);
    addition->builder->room_ns -= ns;
    return ns;
}

static void count_time(const Addition *addition, int64_t shown_ns, int64_t measured_ns) {
    addition->info->total_ns += shown_ns;
    addition->run->measured_ns = add_ns(addition->run->measured_ns, measured_ns);
}

static void count_overhead(const Addition *addition, int64_t ns) {
    addition->run->overhead_ns = add_ns(addition->run->overhead_ns, ns);
}

static void add_frame(const Addition *addition, uint32_t index) {
    const TreeNode *node = &addition->tally->nodes[index];
    Node frame = {.function = process_function(addition->process, node->code),
                  .calls = node->count,
                  .self_ns = admit(addition, addition->running_ns[index]),
                  .hooks_ns =
                      addition->selection->raw ? 0 : admit(addition, addition->hooks_ns[index])};
    Place place =
        selector_add(&addition->builder->selector, addition->places[node->parent], &frame);
    addition->places[index] = place;
    addition->info->calls += place.fate == FRAME_SHOWN ? node->count : 0;
    if (place.node) {
        count_time(addition, frame.self_ns, frame.self_ns + frame.hooks_ns);
        count_overhead(addition, addition->hooks_ns[index]);
    }
}

/* Adds the frames between a traced one and some samples. `self_ns` goes to the innermost. */
static Place add_sampled_path(const Addition *addition, uint32_t frame, uint32_t sample,
                              int64_t self_ns) {
    GPtrArray *path = addition->path;
    Place place = addition->places[frame];
    sampled_path(addition->process, addition->tally, sample, path);
    for (guint i = path->len; i-- > 0;)
        place = selector_add(&addition->builder->selector, place,
                             &(Node){.function = path->pdata[i], .self_ns = i ? 0 : self_ns});
    return place;
}

static void add_leaf(const Addition *addition, const SampledLeaf *leaf) {
    int64_t ns = admit(addition, leaf->ns);
    if (add_sampled_path(addition, leaf->caller, leaf->sample, ns).node)
        count_time(addition, ns, ns);
}

static void add_state(const Addition *addition, const TreeNode *node) {
    Place place = addition->places[node->parent];
    Node *frame = profile_node(addition->builder->selector.profile, place.node);
    FtState state = state_from_operand(node->code & FT_OPERAND_MASK);
    int64_t ns = admit(addition, ns_of(addition, (double)node->ticks));
    if (state == FT_STATE_TRACER) {
        int64_t shown_ns = addition->selection->raw ? ns : 0;
        if (place.node) {
            frame->self_ns += shown_ns;
            count_time(addition, shown_ns, ns);
            count_overhead(addition, ns);
        }
        return;
    }
    int64_t blocked_ns = state == FT_STATE_BLOCKED ? ns : 0;
    int64_t preempted_ns = state == FT_STATE_PREEMPTED ? ns : 0;
    if (place.fate != FRAME_OUTSIDE) {
        addition->info->blocked_ns += blocked_ns;
        addition->info->preempted_ns += preempted_ns;
    }
    if (place.node && !addition->selection->cpu_clock) {
        frame->self_ns += ns;
        frame->blocked_ns += blocked_ns;
        frame->preempted_ns += preempted_ns;
        count_time(addition, ns, ns);
    }
}

static void add_mark(const Addition *addition, const TreeNode *node) {
    const Function *label = process_function(addition->process, node->code & FT_OPERAND_MASK);
    MarkCount *mark = g_hash_table_lookup(addition->builder->marks, label);
    if (!mark) {
        mark = g_memdup2(&(MarkCount){label, 0}, sizeof *mark);
        g_hash_table_insert(addition->builder->marks, (void *)label, mark);
    }
    mark->count += node->count;
}

static void add_address(const Addition *addition, const TreeNode *node, const Location *location,
                        const Function *function) {
    bool call = ft_code_kind(node->code) == FT_CALL_SITE;
    AddressCost key = {location->module, location->offset - call, call, function, 0, 0};
    AddressCost *cost = g_hash_table_lookup(addition->builder->addresses, &key);
    if (!cost) {
        cost = g_memdup2(&key, sizeof key);
        g_hash_table_add(addition->builder->addresses, cost);
    }
    cost->samples += node->count;
    cost->ns += admit(addition, ns_of(addition, (double)node->ticks));
}

static void add_samples(const Addition *addition, uint32_t index) {
    const TreeNode *node = &addition->tally->nodes[index];
    addition->run->samples += node->count;
    addition->builder->weighed_samples += node->ticks ? node->count : 0;
    addition->builder->sampled_ns += (double)ns_of(addition, (double)node->ticks);
    if (ft_code_kind(node->code) != FT_SAMPLE || samples_are_in_tracer(addition->process, node))
        return;
    Selector *selector = &addition->builder->selector;
    Place place = add_sampled_path(addition, sampled_frame(addition->tally, index), index, 0);
    if (place.node)
        add_address(addition, node,
                    process_address(addition->process, node->code & FT_OPERAND_MASK),
                    profile_node(selector->profile, place.node)->function);
}

static void add_call_site(const Addition *addition, const TreeNode *node) {
    const Location *location = process_address(addition->process, node->code & FT_OPERAND_MASK);
    if (location && location->function)
        add_address(addition, node, location, location->function);
}

static void add_node(const Addition *addition, uint32_t index) {
    const TreeNode *node = &addition->tally->nodes[index];
    FtEventKind kind = ft_code_kind(node->code);
    bool inside = addition->places[node->parent].fate != FRAME_OUTSIDE;
    if (kind == FT_ENTER)
        add_frame(addition, index);
    else if (kind == FT_STATE)
        add_state(addition, node);
    else if (kind == FT_MARK && inside)
        add_mark(addition, node);
    else if (kind == FT_GUESS && inside)
        addition->run->guessed_calls += node->count;
    else if (kind == FT_CALL_SITE && (inside || !node->parent))
        add_call_site(addition, node);
    else if (is_sample(node))
        add_samples(addition, index);
}

/* A window or an update leaves paths in a tally on which nothing happened. */
static bool *find_used_nodes(const Tally *tally) {
    bool *used = g_new0(bool, tally->count);
    for (uint32_t i = tally->count - 1; i > 0; i--) {
        const TreeNode *node = &tally->nodes[i];
        used[i] |= node->count || node->ticks;
        used[node->parent] |= used[i];
    }
    return used;
}

static void keep_thread(Profile *profile, const ThreadInfo *info) {
    ThreadInfo *copy = g_memdup2(info, sizeof *info);
    g_ptr_array_add(profile->storage, copy);
    g_ptr_array_add(profile->threads, copy);
}

void builder_add_thread(Builder *builder, Thread *thread, const Tally *tally) {
    g_autofree int64_t *running_ns = g_new0(int64_t, tally->count);
    g_autofree int64_t *hooks_ns = g_new0(int64_t, tally->count);
    g_autofree Place *places = g_new0(Place, tally->count);
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    Profile *profile = builder->selector.profile;
    ThreadInfo *info = &thread->info;
    Addition addition = {builder,       builder->selector.selection,
                         &profile->run, thread->process,
                         tally,         info,
                         running_ns,    hooks_ns,
                         places,        path};
    info->calls = 0;
    info->total_ns = info->blocked_ns = info->preempted_ns = 0;

    bool has_switches = thread_has_switches(thread);
    if (addition.selection->cpu_clock && !has_switches)
        estimate_from_samples(&addition);
    else
        compensate(&addition, thread_time_source(thread));
    books_check(thread, tally, addition.selection);
    profile->run.unexplained_ns = add_ns(profile->run.unexplained_ns, info->unexplained_ns);
    if (addition.selection->cpu_clock && thread->books.excess_cpu_ns)
        for (uint32_t i = 1; i < tally->count; i++)
            running_ns[i] = (int64_t)((double)running_ns[i] * thread->books.true_share);
    g_autoptr(GArray) leaves = take_sampled_leaves(thread->process, tally, running_ns);

    g_autofree bool *used = find_used_nodes(tally);
    places[0] = selector_root(&builder->selector);
    for (uint32_t i = 1; i < tally->count; i++)
        if (used[i])
            add_node(&addition, i);
    for (guint i = 0; i < leaves->len; i++)
        add_leaf(&addition, &g_array_index(leaves, SampledLeaf, i));

    /* On a budget, a thread may give up its switches part of the way. */
    if (!has_switches &&
        (thread->process->has_switches || (!info->blocked_ns && !info->preempted_ns)))
        info->blocked_ns = info->preempted_ns = -1;
    keep_thread(profile, info);
}

/* ---- The end ---- */

static void move_values(GHashTable *table, GArray *array, GCompareFunc compare) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, table);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);)
        g_array_append_vals(array, value, 1);
    g_array_sort(array, compare);
    g_hash_table_unref(table);
}

static int compare_addresses(const void *left, const void *right) {
    const AddressCost *a = left, *b = right;
    if (a->function != b->function)
        return a->function->index < b->function->index ? -1 : 1;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return a->call - b->call;
}

static int compare_marks(const void *left, const void *right) {
    return strcmp(((const MarkCount *)left)->label->name, ((const MarkCount *)right)->label->name);
}

void builder_finish(Builder *builder) {
    Profile *profile = builder->selector.profile;
    move_values(builder->addresses, profile->addresses, compare_addresses);
    move_values(builder->marks, profile->marks, compare_marks);
    selector_clear(&builder->selector);
    if (builder->sampled_ns > 0)
        profile->run.sample_hz = (double)builder->weighed_samples * 1e9 / builder->sampled_ns;
    profile_finish(profile);
}
