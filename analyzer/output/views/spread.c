/* --spread: how each function's self time differs between shards, ranks or processes. */
#include <math.h>

#include "compare/identity.h"
#include "output/views/view.h"

enum { READABLE_ROWS = 20 };

typedef struct {
    DigestSet *set;
    GPtrArray *labels;
} Shards;

typedef struct {
    guint shard;
    int64_t ns;
} Cell;

/* Shards may each have functions of their own, so a row has cells only for those that ran it. */
typedef struct {
    const Function *function;
    GArray *cells;
    double sum_ns;
    double calls;
} Row;

typedef struct {
    GArray *rows;
    GHashTable *numbers; /* a Function to the index of its row */
} Rows;

static void add_shard(const char *label, const Profile *profile, void *data) {
    Shards *shards = data;
    g_ptr_array_insert(shards->labels, (int)digest_set_add(shards->set, profile), g_strdup(label));
}

static int compare_rows(const void *left, const void *right) {
    const Row *a = left, *b = right;
    if (a->sum_ns != b->sum_ns)
        return a->sum_ns > b->sum_ns ? -1 : 1;
    return strcmp(a->function->name, b->function->name);
}

static void clear_row(void *row) {
    g_array_unref(((Row *)row)->cells);
}

static void give_row(void *data, G_GNUC_UNUSED Side side, const Function *function, guint number) {
    const Rows *rows = data;
    if (number == rows->rows->len)
        g_array_append_vals(rows->rows, &(Row){.cells = g_array_new(false, false, sizeof(Cell))},
                            1);
    g_array_index(rows->rows, Row, number).function = function;
    g_hash_table_insert(rows->numbers, (void *)function, GUINT_TO_POINTER(number));
}

static void add_cost(Row *row, guint shard, const FunctionCost *cost) {
    GArray *cells = row->cells;
    if (!cells->len || g_array_index(cells, Cell, cells->len - 1).shard != shard)
        g_array_append_vals(cells, &(Cell){.shard = shard}, 1);
    g_array_index(cells, Cell, cells->len - 1).ns += cost->self_ns;
    row->sum_ns += (double)cost->self_ns;
    row->calls += (double)cost->calls;
}

/* Shards may have been built separately, so their functions are matched as in a comparison. */
static GArray *rows_of(DigestSet *set) {
    GArray *rows = g_array_new(false, false, sizeof(Row));
    g_array_set_clear_func(rows, clear_row);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    identify_functions((DigestSet *[]){set, set}, give_row, &(Rows){rows, numbers});
    for (guint shard = 0; shard < set->runs->len; shard++) {
        const GArray *costs = digest_set_at(set, shard)->functions;
        for (guint i = 0; i < costs->len; i++) {
            const FunctionCost *cost = &g_array_index(costs, FunctionCost, i);
            guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, cost->function));
            add_cost(&g_array_index(rows, Row, number), shard, cost);
        }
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

static int compare_cells(const void *left, const void *right) {
    const Cell *a = left, *b = right;
    return (a->ns < b->ns) - (a->ns > b->ns);
}

/* Of the shard that is `rank` places from the slowest, once the cells are sorted. */
static int64_t ns_at(const Row *row, guint rank) {
    return rank < row->cells->len ? g_array_index(row->cells, Cell, rank).ns : 0;
}

static void write_row(Table *table, const Row *row, const GPtrArray *labels) {
    guint count = labels->len;
    g_array_sort(row->cells, compare_cells);
    table_duration(table, llround(row->sum_ns));
    table_count(table, (uint64_t)row->calls);
    table_duration(table, ns_at(row, count - 1));
    table_duration(table, (ns_at(row, (count - 1) / 2) + ns_at(row, count / 2) + 1) / 2);
    table_duration(table, ns_at(row, 0));
    table_real(table, (double)ns_at(row, 0) * count / row->sum_ns);
    table_text(table, labels->pdata[g_array_index(row->cells, Cell, 0).shard]);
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
    g_autoptr(GArray) rows = rows_of(set);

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
