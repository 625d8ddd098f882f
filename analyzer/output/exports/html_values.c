#include "output/exports/html_values.h"

#include "output/value_forms.h"
#include "trace/clock.h"

enum { READABLE_VALUES = 20 };

/* The calls of a function in which one argument, one tag or the result had one value. */
typedef struct {
    const Function *function;
    Value value; /* owns its text */
    uint64_t calls;
    int64_t total_ns, max_ns;
    CallId slowest;
} Group;

static void free_group(void *group) {
    g_free((char *)((Group *)group)->value.text);
    g_free(group);
}

static guint hash_group(const void *key) {
    const Group *group = key;
    return value_hash(&group->value) + 31 * g_str_hash(group->value.name) + group->function->index;
}

static int compare_fields(const Group *a, const Group *b) {
    if (a->function != b->function)
        return a->function->index < b->function->index ? -1 : 1;
    return strcmp(a->value.name, b->value.name);
}

static gboolean same_group(const void *left, const void *right) {
    const Group *a = left, *b = right;
    return compare_fields(a, b) == 0 && value_equal(&a->value, &b->value);
}

static void *new_groups(void *unused G_GNUC_UNUSED) {
    return g_hash_table_new_full(hash_group, same_group, free_group, NULL);
}

static void add_costs(Group *sum, const Group *more) {
    if (!sum->calls || more->max_ns > sum->max_ns ||
        (more->max_ns == sum->max_ns && call_id_compare(more->slowest, sum->slowest) < 0)) {
        sum->max_ns = more->max_ns;
        sum->slowest = more->slowest;
    }
    sum->calls += more->calls;
    sum->total_ns = MIN(sum->total_ns + more->total_ns, MAX_NS);
}

static void add_group(GHashTable *groups, const Group *more) {
    Group *group = g_hash_table_lookup(groups, more);
    if (group)
        return add_costs(group, more);
    const Value *value = &more->value;
    group = g_memdup2(more, sizeof *more);
    group->value.text = value->text ? g_memdup2(value->text, value->length + 1) : NULL;
    g_hash_table_add(groups, group);
}

static int64_t add_call(void *groups, const SurveyedCall *found) {
    const Call *call = &found->call;
    ValueList list;
    if (!values_list(call->values, call->function, &list))
        return 0;
    for (guint i = 0; i <= list.count; i++) {
        const Value *value = i < list.count ? &list.arguments[i] : &list.result;
        if (value->name)
            add_group(groups, &(Group){call->function, *value, 1, call->total_ns, call->total_ns,
                                       found->id});
    }
    return 0;
}

static void merge_groups(void *whole, void *part) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, part);
    for (void *group; g_hash_table_iter_next(&each, &group, NULL); g_hash_table_iter_remove(&each))
        add_group(whole, group);
    g_hash_table_unref(part);
}

static int by_field_and_falling_time(const void *left, const void *right) {
    const Group *a = *(Group *const *)left, *b = *(Group *const *)right;
    int order = compare_fields(a, b);
    if (order)
        return order;
    if (a->total_ns != b->total_ns)
        return a->total_ns > b->total_ns ? -1 : 1;
    return call_id_compare(a->slowest, b->slowest);
}

static void write_costs(Json *json, const Group *group) {
    g_autofree char *slowest = call_id_text(group->slowest);
    json_integer(json, "calls", (int64_t)group->calls);
    json_integer(json, "total", group->total_ns);
    json_integer(json, "longest", group->max_ns);
    json_string(json, "slowest", slowest);
}

/* `groups` are all those of one argument, tag or result. */
static void write_field(const HtmlPage *page, Group *const *groups, size_t count) {
    Json *json = page->json;
    json_begin_object(json, NULL);
    html_page_function(page, "function", groups[0]->function);
    html_page_text(page, "name", groups[0]->value.name);
    json_integer(json, "place", groups[0]->value.place);
    json_integer(json, "count", (int64_t)count);
    Group sum = {0};
    for (size_t i = 0; i < count; i++)
        add_costs(&sum, groups[i]);
    write_costs(json, &sum);
    json_begin_array(json, "values");
    for (size_t i = 0; i < MIN(count, output_row_limit(page->output, READABLE_VALUES)); i++) {
        g_autofree char *text = value_text(&groups[i]->value, true);
        json_begin_object(json, NULL);
        json_string(json, "text", text);
        write_costs(json, groups[i]);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

GHashTable *html_functions_with_values(const Report *report) {
    GHashTable *functions = g_hash_table_new(NULL, NULL);
    if (!report->profiler || report->profile->run.mode == FT_MODE_SUMMARY)
        return functions;
    /* Any call can have a tag, whose name is a label. */
    bool has_labels = false;
    const GPtrArray *known = symbols_functions(report->symbols);
    for (guint i = 0; i < known->len; i++)
        has_labels |= ((const Function *)known->pdata[i])->kind == FUNCTION_LABEL;
    g_autoptr(GPtrArray) shown = profile_function_list(report->profile);
    for (guint i = 0; i < shown->len; i++)
        if (has_labels || ((const Function *)shown->pdata[i])->signature)
            g_hash_table_add(functions, shown->pdata[i]);
    return functions;
}

GHashTable *html_write_values(const HtmlPage *page, const Report *report, GHashTable *functions) {
    GHashTable *found = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_size(functions))
        return found;
    const Survey survey = {
        .functions = functions, .begin = new_groups, .visit = add_call, .end = merge_groups};
    g_autoptr(GHashTable) groups = new_groups(NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(GHashTable) durations =
        profiler_survey(report->profiler, report->selection, &survey, groups, &error);
    if (!durations)
        g_ptr_array_add(report->profile->warnings,
                        g_strconcat("the page has no values: ", error->message, NULL));

    guint count = 0;
    g_autofree Group **sorted = (Group **)g_hash_table_get_keys_as_array(groups, &count);
    qsort(sorted, count, sizeof(Group *), by_field_and_falling_time);
    json_begin_array(page->json, "values");
    for (guint first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_fields(sorted[first], sorted[end]) == 0)
            end++;
        write_field(page, sorted + first, end - first);
        g_hash_table_add(found, (void *)sorted[first]->function);
    }
    json_end_array(page->json);
    return found;
}
