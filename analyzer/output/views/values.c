/* The calls of a function, grouped by the value of an argument, a tag or the result. */
#include "base/error.h"
#include "output/value_groups.h"
#include "output/views/view.h"
#include "trace/clock.h"

enum { READABLE_VALUES = 20, BRIEF_CALL_NS = 1000 };

typedef struct {
    const char *wanted; /* NULL for all the arguments together */
    GHashTable *groups; /* a set */
    GHashTable *names;  /* a set: of all the values that were met */
} Grouping;

static void *begin_grouping(void *whole) {
    Grouping grouping = {((Grouping *)whole)->wanted, value_groups_new(),
                         g_hash_table_new(g_str_hash, g_str_equal)};
    return g_memdup2(&grouping, sizeof grouping);
}

static void free_grouping(Grouping *grouping) {
    g_hash_table_unref(grouping->groups);
    g_hash_table_unref(grouping->names);
    g_free(grouping);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grouping, free_grouping)

static const Value *find_value(Grouping *grouping, const ValueList *list) {
    const Value *found = NULL;
    for (guint i = 0; i <= list->count; i++) {
        const Value *value = i < list->count ? &list->arguments[i] : &list->result;
        if (!value->name)
            continue;
        g_hash_table_add(grouping->names, (void *)value->name);
        bool is_only = !grouping->wanted && i == 0 && list->count <= 1;
        if (is_only || g_strcmp0(value->name, grouping->wanted) == 0)
            found = value;
    }
    return found;
}

static int64_t visit(void *part, const SurveyedCall *found) {
    Grouping *grouping = part;
    const Call *call = &found->call;
    ValueList list;
    values_list(call->values, call->function, &list);
    const Value *value = find_value(grouping, &list);
    g_autofree char *all = !grouping->wanted && list.count > 1 ? value_arguments_text(&list) : NULL;
    Value key = value ? *value : (Value){0};
    if (all) /* only this has no name, and it is shown without quotes */
        key = (Value){.type = FT_TYPE_TEXT, .text = all, .length = (uint32_t)strlen(all)};
    value_groups_add_call(grouping->groups, NULL, &key, found);
    return 0;
}

static void end_grouping(void *whole, void *finished) {
    g_autoptr(Grouping) part = finished;
    value_groups_merge(((Grouping *)whole)->groups, part->groups);
    GHashTableIter each;
    g_hash_table_iter_init(&each, part->names);
    for (void *name; g_hash_table_iter_next(&each, &name, NULL);)
        g_hash_table_add(((Grouping *)whole)->names, name);
}

/* ---- Writing ---- */

static void write_group(Table *table, Json *json, const ValueGroup *group, int64_t whole_ns) {
    const Value *value = &group->value;
    g_autofree char *id = call_id_text(group->slowest);
    g_autofree char *text =
        json ? value_literal(value) : value_text(value, value->name && table_is_for_people(table));
    view_share_cell(table, group->total_ns, whole_ns);
    table_duration(table, group->total_ns);
    table_duration(table, group->self_ns);
    table_count(table, group->calls);
    table_duration(table, group->total_ns / (int64_t)group->calls);
    json_number(json, "value", text);
    if (value->is_cut)
        json_bool(json, "cut", true);
    table_duration(table, group->max_ns);
    table_text(table, id);
    table_text(table, text);
}

static void write_groups(const Report *report, const Grouping *grouping) {
    const Output *output = &report->output;
    guint count = 0;
    g_autofree ValueGroup **groups = value_groups_sorted(grouping->groups, &count);
    int64_t whole_ns = 0;
    uint64_t calls = 0;
    for (guint i = 0; i < count; i++) {
        whole_ns = MIN(whole_ns + groups[i]->total_ns, MAX_NS);
        calls += groups[i]->calls;
    }

    Json *json = view_begin(report);
    if (output->format == FORMAT_TEXT)
        text_line(output, STYLE_BOLD, "%s: %s in %s", report->argument,
                  view_amount(count, "value", NULL).text, view_amount(calls, "call", NULL).text);
    const Column columns[] = {
        {.title = "share"},
        {"total_ns", "total", 0, 0},
        {"self_ns", "self", 0, 3},
        {"calls", "calls", 0, 0},
        {"mean_ns", "mean", 0, 2},
        {"max_ns", "max", 0, 1},
        {.key = "slowest_call"},
        {json ? NULL : "value", grouping->wanted ? grouping->wanted : "arguments",
         COLUMN_ELASTIC | COLUMN_CUT_END, 0},
    };
    Table *table = table_begin(output, json, "values", columns, G_N_ELEMENTS(columns));
    size_t shown = MIN(count, output_row_limit(output, READABLE_VALUES));
    for (size_t i = 0; i < shown; i++)
        write_group(table, json, groups[i], whole_ns);
    table_end(table);
    if (shown < count) {
        view_blank_line(output);
        view_note(output, "Hid %s with less time. See more with --limit N or --all.",
                  view_amount(count - shown, "value", NULL).text);
    }
    if (calls && whole_ns / (int64_t)calls < BRIEF_CALL_NS)
        view_note(output, "Calls this short are partly the cost of recording their values.");
    view_end(report, json);
}

static bool check_names(const Grouping *grouping, const char *function, GError **error) {
    guint count = 0;
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(grouping->names, &count);
    if (!count)
        return fail(error, "no call of '%s' in the selection has values. Record with --args '%s'",
                    function, function);
    if (!grouping->wanted || g_hash_table_contains(grouping->names, grouping->wanted))
        return true;
    g_autoptr(GList) sorted =
        g_list_sort(g_hash_table_get_keys(grouping->names), (GCompareFunc)strcmp);
    g_autoptr(GString) list = g_string_new(NULL);
    for (const GList *name = sorted; name; name = name->next)
        g_string_append_printf(list, "%s%s", name->prev ? ", " : "", (char *)name->data);
    return fail(error, "'%s' has no recorded value '%s'. It has: %s", function, grouping->wanted,
                g_strdelimit(list->str, "\n", ' '));
}

static bool write_values(Report *report, GError **error) {
    g_autoptr(GHashTable) chosen = view_chosen_functions(report, error);
    if (!chosen)
        return false;
    const Survey survey = {
        .functions = chosen, .begin = begin_grouping, .visit = visit, .end = end_grouping};
    g_autoptr(Grouping) grouping = begin_grouping(&(Grouping){.wanted = report->value_name});
    g_autoptr(GHashTable) durations =
        profiler_survey(report->profiler, report->selection, &survey, grouping, error);
    if (durations && report->output.part && !g_hash_table_size(grouping->groups))
        return true;
    if (!durations || !check_names(grouping, report->argument, error))
        return false;
    write_groups(report, grouping);
    return true;
}

const Writer values_view = {
    .name = "values",
    .summary = "Its calls by value; FUNCTION:ARGUMENT picks one",
    .flags = WRITER_NEEDS_ARGUMENT | WRITER_TAKES_VALUE_NAME | WRITER_NEEDS_TRACE,
    .write = write_values,
};
