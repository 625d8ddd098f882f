#include "output/exports/labels.h"

#include "output/text.h"

struct Labels {
    const Output *output;
    GPtrArray *all;
    GHashTable *by_function;
    GHashTable *uses; /* text to the number of labels that have asked for it */
};

static unsigned count_one_more(GHashTable *counts, const char *key) {
    unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key)) + 1;
    g_hash_table_insert(counts, g_strdup(key), GUINT_TO_POINTER(count));
    return count;
}

static void label_free(void *data) {
    Label *label = data;
    g_free(label->text);
    g_free(label);
}

Labels *labels_new(const Output *output, const Profile *profile) {
    Labels *labels = g_new(Labels, 1);
    *labels = (Labels){
        .output = output,
        .all = g_ptr_array_new_with_free_func(label_free),
        .by_function = g_hash_table_new(NULL, NULL),
        .uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    const FunctionCost *costs = (const FunctionCost *)profile->functions->data;
    for (guint i = 0; i < profile->functions->len; i++)
        labels_get(labels, costs[i].function);
    return labels;
}

void labels_free(Labels *labels) {
    g_ptr_array_unref(labels->all);
    g_hash_table_unref(labels->by_function);
    g_hash_table_unref(labels->uses);
    g_free(labels);
}

static char *distinct_text(Labels *labels, const Function *function) {
    const char *name = text_function_name(labels->output, function);
    g_autofree char *text = text_safe(*name ? name : "[unnamed]");
    unsigned use = count_one_more(labels->uses, text);
    return use > 1 ? g_strdup_printf("%s #%u", text, use) : g_steal_pointer(&text);
}

static const char *without_scope(const char *text) {
    const char *unscoped = text;
    for (int nesting = 0; *text; text++) {
        nesting += (strchr("<([{", *text) != NULL) - (strchr(">)]}", *text) != NULL);
        if (nesting == 0 && text[0] == ':' && text[1] == ':' && text[2])
            unscoped = text + 2;
    }
    return unscoped;
}

const Label *labels_get(Labels *labels, const Function *function) {
    Label *label = g_hash_table_lookup(labels->by_function, function);
    if (!label) {
        label = g_new(Label, 1);
        char *text = distinct_text(labels, function);
        *label = (Label){function, labels->all->len, text, without_scope(text)};
        g_ptr_array_add(labels->all, label);
        g_hash_table_insert(labels->by_function, (void *)function, label);
    }
    return label;
}

const GPtrArray *labels_all(const Labels *labels) {
    return labels->all;
}

char *label_of_thread(const ThreadInfo *thread) {
    const char *entry = thread->entry ? thread->entry->short_name : "no calls";
    g_autofree char *text =
        thread->merged > 1
            ? g_strdup_printf("%s: %s (%u threads)", thread->name, entry, thread->merged)
            : g_strdup_printf("%s: %s (tid %u)", thread->name, entry, thread->tid);
    return text_safe(text);
}
