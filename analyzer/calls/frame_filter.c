#include "calls/frame_filter.h"

#include "calls/function_match.h"

/* Sets of Functions. Each is NULL if its option was not given. */
struct FrameFilter {
    GHashTable *focused;
    GHashTable *hidden;
    GHashTable *in_modules;
};

typedef GPtrArray *(*Finder)(const GPtrArray *functions, const char *pattern, GError **error);

static GPtrArray *functions_in_module(const GPtrArray *functions, const char *pattern,
                                      GError **error) {
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < functions->len; i++) {
        const Module *module = ((const Function *)functions->pdata[i])->module;
        if (text_matches(module->name, pattern) || text_matches(module->path, pattern))
            g_ptr_array_add(found, functions->pdata[i]);
        else if (g_hash_table_add(seen, (void *)module))
            g_ptr_array_add(names, (void *)module->name);
    }
    if (found->len)
        return g_steal_pointer(&found);
    fail_unmatched(error, "module", pattern, names);
    return NULL;
}

static bool collect(GHashTable **set, char **patterns, Finder find, const GPtrArray *functions,
                    GError **error) {
    for (; patterns && *patterns; patterns++) {
        g_autoptr(GPtrArray) found = find(functions, *patterns, error);
        if (!found)
            return false;
        if (!*set)
            *set = g_hash_table_new(NULL, NULL);
        for (guint i = 0; i < found->len; i++)
            g_hash_table_add(*set, found->pdata[i]);
    }
    return true;
}

FrameFilter *frame_filter_new(const Selection *selection, const GPtrArray *functions,
                              GError **error) {
    g_autoptr(FrameFilter) filter = g_rc_box_new0(FrameFilter);
    if (!collect(&filter->focused, selection->focus, functions_matching, functions, error) ||
        !collect(&filter->hidden, selection->hide, functions_matching, functions, error) ||
        !collect(&filter->in_modules, selection->modules, functions_in_module, functions, error))
        return NULL;
    return g_steal_pointer(&filter);
}

FrameFilter *frame_filter_in_focus(const FrameFilter *filter) {
    FrameFilter *copy = g_rc_box_new0(FrameFilter);
    copy->hidden = filter->hidden ? g_hash_table_ref(filter->hidden) : NULL;
    copy->in_modules = filter->in_modules ? g_hash_table_ref(filter->in_modules) : NULL;
    return copy;
}

FrameFilter *frame_filter_ref(FrameFilter *filter) {
    return g_rc_box_acquire(filter);
}

static void clear_filter(void *data) {
    FrameFilter *filter = data;
    g_clear_pointer(&filter->focused, g_hash_table_unref);
    g_clear_pointer(&filter->hidden, g_hash_table_unref);
    g_clear_pointer(&filter->in_modules, g_hash_table_unref);
}

void frame_filter_unref(FrameFilter *filter) {
    g_rc_box_release_full(filter, clear_filter);
}

FrameFate frame_filter_start(const FrameFilter *filter) {
    return filter->focused ? FRAME_OUTSIDE : FRAME_HIDDEN;
}

FrameFate frame_filter_decide(const FrameFilter *filter, FrameFate caller,
                              const Function *function) {
    if (caller == FRAME_OUTSIDE && !g_hash_table_contains(filter->focused, function))
        return FRAME_OUTSIDE;
    if (filter->hidden && g_hash_table_contains(filter->hidden, function))
        return FRAME_HIDDEN;
    if (filter->in_modules && !g_hash_table_contains(filter->in_modules, function))
        return FRAME_HIDDEN;
    return FRAME_SHOWN;
}
