#include "output/exports/html_values.h"

#include "output/value_groups.h"

enum { READABLE_VALUES = 20 };

static void *new_groups(void *unused G_GNUC_UNUSED) {
    return value_groups_new();
}

static int64_t add_call(void *groups, const SurveyedCall *found) {
    const Call *call = &found->call;
    ValueList list;
    if (!values_list(call->values, call->function, &list))
        return 0;
    for (guint i = 0; i <= list.count; i++) {
        const Value *value = i < list.count ? &list.arguments[i] : &list.result;
        if (value->name)
            value_groups_add_call(groups, call->function, value, found);
    }
    return 0;
}

static void merge_groups(void *whole, void *part) {
    value_groups_merge(whole, part);
    g_hash_table_unref(part);
}

static void write_costs(Json *json, const ValueGroup *group) {
    g_autofree char *slowest = call_id_text(group->slowest);
    json_integer(json, "calls", (int64_t)group->calls);
    json_integer(json, "total", group->total_ns);
    json_integer(json, "longest", group->max_ns);
    json_string(json, "slowest", slowest);
}

/* `groups` are all those of one argument, tag or result. */
static void write_field(const HtmlPage *page, ValueGroup *const *groups, size_t count) {
    Json *json = page->json;
    json_begin_object(json, NULL);
    html_page_function(page, "function", groups[0]->function);
    html_page_text(page, "name", groups[0]->value.name);
    json_integer(json, "place", groups[0]->value.place);
    json_integer(json, "count", (int64_t)count);
    ValueGroup sum = {0};
    for (size_t i = 0; i < count; i++)
        value_group_add(&sum, groups[i]);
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
    g_autofree ValueGroup **sorted = value_groups_sorted(groups, &count);
    json_begin_array(page->json, "values");
    for (guint first = 0, end = 0; first < count; first = end) {
        while (end < count && value_group_compare_fields(sorted[first], sorted[end]) == 0)
            end++;
        write_field(page, sorted + first, end - first);
        g_hash_table_add(found, (void *)sorted[first]->function);
    }
    json_end_array(page->json);
    return found;
}
