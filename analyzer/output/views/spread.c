/* --spread: how each function's self time differs between shards, ranks or processes. */
#include <math.h>

#include "compare/estimate.h"
#include "compare/matching.h"
#include "output/views/view.h"

enum { READABLE_ROWS = 20 };

typedef struct {
    DigestSet *set;
    GPtrArray *labels;
} Shards;

typedef struct {
    const Function *function; /* NULL for the whole of each shard */
    Series ns;
    double sum_ns;
    double calls;
} Row;

static void add_shard(const char *label, const Profile *profile, void *data) {
    Shards *shards = data;
    g_ptr_array_insert(shards->labels, (int)digest_set_add(shards->set, profile), g_strdup(label));
}

static double sum_of(Series series) {
    double sum = 0;
    for (unsigned i = 0; i < series.count; i++)
        sum += series.values[i];
    return sum;
}

static int compare_rows(const void *left, const void *right) {
    const Row *a = left, *b = right;
    if (a->sum_ns != b->sum_ns)
        return a->sum_ns > b->sum_ns ? -1 : 1;
    return strcmp(a->function->name, b->function->name);
}

static GArray *rows_of(const Matching *matching) {
    GArray *rows = g_array_new(false, false, sizeof(Row));
    for (guint i = 0; i < matching->matches->len; i++) {
        const Match *match = matching->matches->pdata[i];
        Row row = {match->function, match->self_ns[HEAD], sum_of(match->self_ns[HEAD]),
                   sum_of(match->calls[HEAD])};
        g_array_append_val(rows, row);
    }
    g_array_sort(rows, compare_rows);
    return rows;
}

static const Column function_columns[] = {
    {"self_ns", "sum", 0, 0},
    {"calls", "calls", 0, 3},
    {"min_ns", "min", 0, 0},
    {"median_ns", "median", 0, 2},
    {"max_ns", "max", 0, 0},
    {"imbalance", "max/mean", 0, 1},
    {"slowest", "slowest", COLUMN_ELASTIC, 0},
    {"name", "function", COLUMN_ELASTIC, 0},
};

static void write_row(Table *table, const Row *row, const GPtrArray *labels) {
    const double *ns = row->ns.values;
    unsigned fastest = 0, slowest = 0;
    for (unsigned i = 1; i < row->ns.count; i++) {
        fastest = ns[i] < ns[fastest] ? i : fastest;
        slowest = ns[i] > ns[slowest] ? i : slowest;
    }
    table_duration(table, llround(row->sum_ns));
    table_count(table, (uint64_t)row->calls);
    table_duration(table, llround(ns[fastest]));
    table_duration(table, llround(series_median(row->ns)));
    table_duration(table, llround(ns[slowest]));
    table_real(table, ns[slowest] * row->ns.count / row->sum_ns);
    table_text(table, labels->pdata[slowest]);
    table_function(table, row->function);
}

static const Column shard_columns[] = {
    {"total_ns", "time", 0, 0},
    {"percent", "share", 0, 0},
    {"host", "host", COLUMN_ELASTIC, 1},
    {"shard", "shard", COLUMN_ELASTIC, 0},
};

static void write_shards(const Report *report, Json *json, const Shards *shards) {
    double whole_ns = (double)view_whole_ns(report->profile);
    size_t shown = MIN(shards->labels->len, output_row_limit(&report->output, READABLE_ROWS));
    Table *table =
        table_begin(&report->output, json, "shards", shard_columns, G_N_ELEMENTS(shard_columns));
    for (guint i = 0; i < (json ? shards->labels->len : shown); i++) {
        const Digest *run = digest_set_at(shards->set, i);
        table_duration(table, run->total_ns);
        table_percent(table, (double)run->total_ns, whole_ns);
        table_text(table, run->host);
        table_text(table, shards->labels->pdata[i]);
    }
    table_end(table);
    if (shown < shards->labels->len)
        view_note(&report->output, "%zu more shards; --all shows them.",
                  shards->labels->len - shown);
}

static bool write_spread(Report *report, GError **error) {
    g_autoptr(DigestSet) set = digest_set_new();
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    Shards shards = {set, labels};
    if (!sources_visit_shards(report->sources, report->selection, add_shard, &shards, error))
        return false;
    /* Shards may have been built separately, so their functions are matched as in a comparison. */
    g_autoptr(Matching) matching = matching_new((DigestSet *[]){set, set}, false);
    g_autoptr(GArray) rows = rows_of(matching);

    const Output *output = &report->output;
    Json *json = view_begin(report);
    size_t shown = MIN(rows->len, output_row_limit(output, READABLE_ROWS));
    view_note(output, "Self time across %s:", view_amount(labels->len, "shard", NULL).text);
    Table *table =
        table_begin(output, json, "functions", function_columns, G_N_ELEMENTS(function_columns));
    for (guint i = 0; i < shown; i++)
        write_row(table, &g_array_index(rows, Row, i), labels);
    table_end(table);
    if (shown < rows->len)
        view_note(output, "%zu more functions; --all shows them.", rows->len - shown);
    view_blank_line(output);
    if (output->format != FORMAT_CSV)
        write_shards(report, json, &shards);
    view_end(report, json);
    return true;
}

const Writer spread_view = {
    .name = "spread",
    .summary = "How self time varies by file or process",
    .write = write_spread,
};
