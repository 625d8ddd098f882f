#include "profile/select.h"

Selector selector_start(Profile *profile, const FrameFilter *filter, const Selection *selection) {
    return (Selector){profile, filter, selection, g_hash_table_new(NULL, NULL)};
}

void selector_clear(Selector *selector) {
    g_hash_table_unref(selector->placed);
}

Place selector_root(const Selector *selector) {
    return (Place){PROFILE_ROOT, frame_filter_start(selector->filter)};
}

static uint32_t node_for(Selector *selector, uint32_t parent, const Function *function) {
    Profile *profile = selector->profile;
    if (selector->selection->fold_recursion &&
        !g_hash_table_add(selector->placed, (void *)function) &&
        !profile_find_node(profile, parent, function)) {
        for (uint32_t open = parent; open; open = profile_node(profile, open)->parent)
            if (profile_node(profile, open)->function == function)
                return open;
    }
    return profile_add_node(profile, parent, function);
}

Place selector_add(Selector *selector, Place caller, const Node *frame) {
    Place place = {caller.node,
                   frame_filter_decide(selector->filter, caller.fate, frame->function)};
    if (place.fate == FRAME_SHOWN)
        place.node = node_for(selector, caller.node, frame->function);
    if (place.node == PROFILE_ROOT)
        return place;

    Node *node = profile_node(selector->profile, place.node);
    node->calls += place.fate == FRAME_SHOWN ? frame->calls : 0;
    node->hooks_ns += frame->hooks_ns;
    if (selector->selection->cpu_clock) {
        node->self_ns += MAX(0, frame->self_ns - frame->blocked_ns - frame->preempted_ns);
    } else {
        node->self_ns += frame->self_ns;
        node->blocked_ns += frame->blocked_ns;
        node->preempted_ns += frame->preempted_ns;
    }
    return place;
}

static void copy_facts(Profile *profile, const Profile *source) {
    profile->run = source->run;
    g_array_append_vals(profile->addresses, source->addresses->data, source->addresses->len);
    g_array_append_vals(profile->marks, source->marks->data, source->marks->len);
    g_ptr_array_extend(profile->processes, source->processes, NULL, NULL);
    g_ptr_array_extend(profile->threads, source->threads, NULL, NULL);
    g_ptr_array_extend(profile->modules, source->modules, NULL, NULL);
    patched_modules_add_all(&profile->patched, &source->patched);
    for (guint i = 0; i < source->warnings->len; i++)
        g_ptr_array_add(profile->warnings, g_strdup(source->warnings->pdata[i]));
}

Profile *profile_select(const Profile *source, const Selection *selection, GError **error) {
    g_autoptr(GPtrArray) functions = profile_function_list(source);
    g_autoptr(FrameFilter) filter = frame_filter_new(selection, functions, error);
    if (!filter)
        return NULL;

    Profile *profile = profile_new();
    copy_facts(profile, source);
    g_auto(Selector) selector = selector_start(profile, filter, selection);
    g_autofree Place *places = g_new(Place, source->nodes->len);
    places[PROFILE_ROOT] = selector_root(&selector);
    for (uint32_t i = 1; i < source->nodes->len; i++) {
        const Node *node = profile_node(source, i);
        places[i] = selector_add(&selector, places[node->parent], node);
    }
    profile_finish(profile);
    return profile;
}
