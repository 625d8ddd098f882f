#include <string.h>

#include "base/error.h"
#include "base/histogram.h"
#include "base/units.h"
#include "output/option_values.h"
#include "output/views/view.h"

enum { READABLE_ROWS = 30 };

/* What a row can be sorted by. Those from SHORTEST on come from the timeline. */
typedef enum {
    SELF,
    TOTAL,
    CALLS,
    SELF_PER_CALL,
    TOTAL_PER_CALL,
    BLOCKED,
    PREEMPTED,
    NAME,
    SHORTEST,
    MEDIAN,
    P99,
    LONGEST,
    FIELD_COUNT,
} Field;

static const char *const field_names[FIELD_COUNT + 1] = {
    "self", "total", "calls",  "self/call", "total/call", "blocked", "preempted",
    "name", "min",   "median", "p99",       "max",        NULL,
};

typedef struct {
    const Function *function;
    int64_t values[FIELD_COUNT]; /* -1 where unknown */
} Row;

static Field sort_field = SELF;
static gboolean latency_option;

static OPTION_CALLBACK(set_sort) {
    int choice = 0;
    if (!option_choice(option, value, field_names, &choice, error))
        return FALSE;
    sort_field = choice;
    latency_option |= sort_field >= SHORTEST;
    return TRUE;
}

static const GOptionEntry options[] = {
    VALUE_OPTION("sort", "COLUMN", set_sort, "--flat: by self, total, calls, name, p99, ..."),
    {"latency", 0, 0, G_OPTION_ARG_NONE, &latency_option, "--flat: add min, median, p99 and max",
     NULL},
    G_OPTION_ENTRY_NULL,
};

static bool add_latencies(const Report *report, GArray *rows, GError **error) {
    if (!report->profiler)
        return fail(error, "--latency needs each call's time, and a saved profile holds only sums. "
                           "Give it the trace.");
    g_autoptr(GHashTable) histograms =
        profiler_survey(report->profiler, report->selection, &(Survey){0}, NULL, error);
    if (!histograms)
        return false;
    for (guint i = 0; i < rows->len; i++) {
        Row *row = &g_array_index(rows, Row, i);
        const Histogram *histogram = g_hash_table_lookup(histograms, row->function);
        if (histogram) {
            row->values[SHORTEST] = histogram->min_ns;
            row->values[MEDIAN] = histogram_quantile(histogram, 0.5);
            row->values[P99] = histogram_quantile(histogram, 0.99);
            row->values[LONGEST] = histogram->max_ns;
        }
    }
    return true;
}

static int64_t per_call(int64_t ns, uint64_t calls) {
    return calls ? (int64_t)(((uint64_t)ns + calls / 2) / calls) : -1;
}

static GArray *collect_rows(const Report *report) {
    const GArray *functions = report->profile->functions;
    bool knows_waits = view_knows_waits(report->profile);
    int64_t min_time_ns = view_min_time_ns(report);
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(Row));
    for (guint i = 0; i < functions->len; i++) {
        const FunctionCost *cost = &g_array_index(functions, FunctionCost, i);
        if ((sort_field == SELF ? cost->self_ns : cost->total_ns) < min_time_ns)
            continue;
        uint64_t calls = cost->function->calls_are_partial ? 0 : cost->calls; /* to divide by */
        Row row = {cost->function,
                   {
                       [SELF] = cost->self_ns,
                       [TOTAL] = cost->total_ns,
                       [CALLS] = (int64_t)MIN(cost->calls, INT64_MAX),
                       [SELF_PER_CALL] = per_call(cost->self_ns, calls),
                       [TOTAL_PER_CALL] = per_call(cost->total_ns, calls),
                       [BLOCKED] = knows_waits ? cost->blocked_ns : -1,
                       [PREEMPTED] = knows_waits ? cost->preempted_ns : -1,
                       [SHORTEST] = -1,
                       [MEDIAN] = -1,
                       [P99] = -1,
                       [LONGEST] = -1,
                   }};
        g_array_append_val(rows, row);
    }
    return rows;
}

static int compare_rows(const void *left, const void *right, void *output) {
    const Row *a = left, *b = right;
    if (sort_field != NAME)
        return (a->values[sort_field] < b->values[sort_field]) -
               (a->values[sort_field] > b->values[sort_field]);
    return strcmp(text_function_name(output, a->function), text_function_name(output, b->function));
}

/* On a narrow terminal, the column that orders the rows must stay. */
static unsigned drop_order(Field field, unsigned order) {
    return field == sort_field ? 0 : order;
}

static Column wait_column(const Report *report, Field field, const char *key, unsigned order) {
    const char *title = field_names[field];
    return (Column){key, field == sort_field ? title : view_wait_title(report, title),
                    .drop_order = drop_order(field, order)};
}

static Column latency_column(Field field, const char *key) {
    if (!latency_option)
        return (Column){0};
    return (Column){.key = key, .title = field_names[field]};
}

/* The module says whether a sampled function is the program's, a library's or generated. */
static unsigned module_drop_order(const Profile *profile) {
    if (profile->run.samples > 0)
        return 1;
    return profile->modules->len > 1 ? 7 : 12;
}

static Table *begin_table(const Report *report, Json *json) {
    /* Where nothing is instrumented there are no calls, and a total is a self time. */
    bool traced = report->profile->run.samples == 0 || view_call_count(report->profile) > 0;
    const Column columns[] = {
        {.title = "self%", .drop_order = latency_option ? 2 : 0},
        {.title = "cumul", .drop_order = 10},
        {"self_ns", "self", .drop_order = drop_order(SELF, latency_option ? 3 : 0)},
        wait_column(report, BLOCKED, "blocked_ns", 5),
        wait_column(report, PREEMPTED, "preempted_ns", 9),
        {.title = traced ? "total%" : NULL, .drop_order = 11},
        {"total_ns", traced ? "total" : NULL,
         .drop_order = drop_order(TOTAL, latency_option ? 4 : 0)},
        {.key = "calls", .title = traced ? "calls" : NULL},
        {.title = traced ? "self/call" : NULL, .drop_order = drop_order(SELF_PER_CALL, 6)},
        {.title = traced ? "total/call" : NULL, .drop_order = drop_order(TOTAL_PER_CALL, 8)},
        latency_column(SHORTEST, "min_ns"),
        latency_column(MEDIAN, "median_ns"),
        latency_column(P99, "p99_ns"),
        latency_column(LONGEST, "max_ns"),
        {"module", "module", COLUMN_LEFT, .drop_order = module_drop_order(report->profile)},
        {"name", "function", COLUMN_ELASTIC, .drop_order = 0},
        {.key = "symbol"},
        {.key = "file"},
        {.key = "line"},
        {.key = "sampled"},
        {.key = "uncertain"},
        {.key = "aliases"},
        {.key = "calls_complete"},
    };
    return table_begin(&report->output, json, "functions", columns, G_N_ELEMENTS(columns));
}

static void write_row(Table *table, const Profile *profile, const Row *row, int64_t cumulative_ns,
                      Legend *legend) {
    const Function *function = row->function;
    const int64_t *values = row->values;
    bool uncertain = view_is_uncertain(profile, function, values[SELF], values[CALLS]);
    view_share_cell(table, values[SELF], view_whole_ns(profile));
    table_duration(table, cumulative_ns);
    view_self_cell(table, values[SELF], uncertain, legend);
    view_known_time_cell(table, values[BLOCKED]);
    view_known_time_cell(table, values[PREEMPTED]);
    table_percent(table, (double)values[TOTAL], (double)view_whole_ns(profile));
    table_duration(table, values[TOTAL]);
    view_calls_cell(table, function, values[CALLS]);
    view_known_time_cell(table, values[SELF_PER_CALL]);
    view_known_time_cell(table, values[TOTAL_PER_CALL]);
    for (Field field = SHORTEST; field <= LONGEST; field++)
        view_known_time_cell(table, values[field]);
    table_style(table, STYLE_DIM);
    table_text(table, function->module->name);
    view_name_cell(table, NULL, function, NULL, legend);
    table_text(table, function->symbol);
    table_text(table, function->file);
    table_integer(table, function->line);
    table_flag(table, function->kind == FUNCTION_SAMPLED);
    table_flag(table, uncertain);
    table_aliases(table, function);
    table_flag(table, !function->calls_are_partial);
}

static bool write_flat(Report *report, GError **error) {
    const Output *output = &report->output;
    const Profile *profile = report->profile;
    g_autoptr(GArray) rows = collect_rows(report);
    if (latency_option && !add_latencies(report, rows, error))
        return false;
    if ((sort_field == BLOCKED || sort_field == PREEMPTED) && !view_knows_waits(profile))
        return fail(error,
                    "--sort %s needs context switches, and the trace has none. "
                    "Record with --switches (FTRACE_SWITCHES=1).",
                    field_names[sort_field]);
    g_array_sort_with_data(rows, compare_rows, &report->output);
    if (output->format != FORMAT_TEXT)
        symbols_locate_functions(report->symbols);

    Json *json = view_begin(report);
    json_integer(json, "lost_events", (int64_t)profile->run.lost_events);
    json_integer(json, "unexplained_ns", profile->run.unexplained_ns);
    json_integer(json, "unseen_cpu_ns", profile->run.unseen_cpu_ns);
    Table *table = begin_table(report, json);
    size_t shown = MIN(rows->len, output_row_limit(output, READABLE_ROWS));
    int64_t cumulative_ns = 0;
    Legend legend = {0};
    for (size_t i = 0; i < shown; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        cumulative_ns += row->values[SELF];
        write_row(table, profile, row, cumulative_ns, &legend);
    }
    table_end(table);

    size_t hidden = profile->functions->len - shown;
    int64_t whole_ns = view_whole_ns(profile);
    if (hidden || legend.uncertain || legend.sampled)
        view_blank_line(output);
    if (hidden)
        view_note(output, "Hid %s with %s of the time. See more with --limit N or --all.",
                  view_amount(hidden, "function", NULL).text,
                  format_percent((double)(whole_ns - cumulative_ns), (double)whole_ns).text);
    view_legend(report, &legend);
    view_end(report, json);
    return true;
}

const Writer flat_view = {
    .name = "flat",
    .summary = "Time and calls of each function",
    .options = options,
    .flags = WRITER_SETS_IDLE_ASIDE,
    .write = write_flat,
};
