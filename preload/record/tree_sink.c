#include "record/tree_sink.h"

#include "record/frames.h"
#include "record/tree.h"
#include "record/upcalls.h"

static void add_to_child(Thread *thread, FtNode *parent, uint32_t code, uint64_t count,
                         uint64_t ticks) {
    FtNode *node = tree_child(thread, parent, code, 0);
    if (node) {
        node->count += count;
        node->ticks += ticks;
    }
}

static bool open_tree(Thread *thread, Verdict *bottom) {
    bool opened = tree_open(thread);
    bottom->tree = tree_verdict(thread->tree.root, false);
    return opened;
}

/* The new thread carries on with the tree. */
static void release(Thread *thread) {
    (void)thread;
}

static bool decide(Thread *thread, uint32_t function_id, uint32_t scope, Verdict *verdict) {
    FtNode *caller = tree_top(thread);
    FtNode *node = function_id ? tree_child(thread, caller, function_id, scope) : NULL;
    verdict->tree = tree_verdict(node ? node : caller, node != NULL);
    if (function_id && !node)
        file_count_lost(2);
    return node || !function_id;
}

static uint32_t scope_of(Verdict verdict) {
    return tree_verdict_node(verdict.tree)->scope;
}

static bool keeps(Verdict verdict) {
    return tree_verdict_is_counted(verdict.tree);
}

static bool push(Thread *thread, const Frame *frame, FtEventKind kind) {
    if (!frames_push_in_tree(thread, frame))
        return false;
    *thread->current = frame->verdict.tree.tagged_node;
    /* Closing the frame will count it, and this is no new call. */
    tree_top(thread)->count -= kind == FT_RESUME && keeps(frame->verdict);
    return true;
}

static void pop(Thread *thread, uint32_t code) {
    (void)code;
    tree_top(thread)->count += keeps(frames_top(thread)->verdict);
    frames_pop(thread);
    *thread->current = frames_top(thread)->verdict.tree.tagged_node;
}

static void add_instant(Thread *thread, uint32_t code) {
    add_to_child(thread, tree_top(thread), code, 1, 0);
}

static bool add_left_out(Thread *thread, FtEntry entry, uint32_t calls) {
    add_to_child(thread, tree_top(thread), ft_left_out_code(entry, 0), calls, 0);
    return true;
}

/* The samples that fell in it tell how long it was. */
static void add_pause(Thread *thread, uint64_t since) {
    (void)since;
    upcalls.collect_samples(thread, true);
}

static void add_time(Thread *thread, FtState state, uint64_t since, uint64_t until) {
    if (state == FT_STATE_RUNNING)
        tree_top(thread)->ticks += until - since;
    else
        add_to_child(thread, tree_top(thread), ft_code(FT_STATE, state), 1, until - since);
}

/* Each sample brings its own. */
static void add_weight(Thread *thread, uint64_t ticks, uint64_t weight_ns) {
    (void)thread, (void)ticks, (void)weight_ns;
}

static void add_sample(Thread *thread, const SampleEntry *sample) {
    bool is_call_site = ft_code_kind(sample->code) == FT_CALL_SITE;
    FtNode *parent = is_call_site ? thread->tree.root : tree_top(thread);
    for (size_t i = sample->via_count; parent && i-- > 0;)
        parent = tree_child(thread, parent, ft_code(FT_VIA, sample->via[i]), 0);
    if (parent)
        add_to_child(thread, parent, sample->code, 1, sample->weight);
}

const Sink tree_sink = {
    .times_by_sampling = true,
    .begin = trees_begin,
    .open = open_tree,
    .close = tree_keep,
    .reopen = tree_reopen,
    .release = release,
    .decide = decide,
    .scope_of = scope_of,
    .keeps = keeps,
    .push = push,
    .pop = pop,
    .add_instant = add_instant,
    .add_left_out = add_left_out,
    .add_pause = add_pause,
    .add_time = add_time,
    .add_weight = add_weight,
    .add_sample = add_sample,
};
