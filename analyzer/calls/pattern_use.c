#include "calls/pattern_use.h"

#include "base/units.h"

enum { MOST_NAMED = 20 };

struct PatternUse {
    GTree *variables; /* for each, a GTree from a pattern to whether it has matched */
};

static int compare_texts(const void *left, const void *right, void *unused) {
    (void)unused;
    return strcmp(left, right);
}

PatternUse *pattern_use_new(void) {
    PatternUse *use = g_new(PatternUse, 1);
    use->variables = g_tree_new_full(compare_texts, NULL, g_free, (GDestroyNotify)g_tree_unref);
    return use;
}

void pattern_use_free(PatternUse *use) {
    g_tree_unref(use->variables);
    g_free(use);
}

void pattern_use_add(PatternUse *use, const char *variable, const char *pattern, bool has_matched) {
    GTree *patterns = g_tree_lookup(use->variables, variable);
    if (!patterns) {
        patterns = g_tree_new_full(compare_texts, NULL, g_free, NULL);
        g_tree_insert(use->variables, g_strdup(variable), patterns);
    }
    if (!g_tree_lookup(patterns, pattern))
        g_tree_insert(patterns, g_strdup(pattern), GINT_TO_POINTER(has_matched));
}

static gboolean warn_of_variable(void *variable, void *patterns, void *warnings) {
    g_autoptr(GString) list = g_string_new(NULL);
    guint count = 0;
    for (GTreeNode *node = g_tree_node_first(patterns); node; node = g_tree_node_next(node))
        if (!g_tree_node_value(node) && count++ < MOST_NAMED)
            g_string_append_printf(list, "%s'%s'", count > 1 ? ", " : "",
                                   (const char *)g_tree_node_key(node));
    if (count > MOST_NAMED)
        g_string_append_printf(list, " and %s more", format_count(count - MOST_NAMED).text);
    if (count)
        g_ptr_array_add(warnings,
                        g_strdup_printf("In %s, %s matched no function that ran. A pattern must "
                                        "match a whole name or symbol, and * is any text.",
                                        (const char *)variable, list->str));
    return FALSE;
}

void pattern_use_warn(const PatternUse *use, GPtrArray *warnings) {
    g_tree_foreach(use->variables, warn_of_variable, warnings);
}
