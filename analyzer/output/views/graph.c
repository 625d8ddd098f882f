/* gprof's call graph, with measured times on its edges. */
#include "base/units.h"
#include "output/views/view.h"
#include "profile/edges.h"

enum { READABLE_FUNCTIONS = 12, READABLE_EDGES = 4 };

/* A function with its edges, each list by falling time. */
typedef struct {
    const FunctionCost *cost;
    GPtrArray *callers;
    GPtrArray *callees;
} Entry;

static void clear_entry(void *data) {
    Entry *entry = data;
    g_ptr_array_unref(entry->callers);
    g_ptr_array_unref(entry->callees);
}

static int compare_entries(const void *left, const void *right) {
    const FunctionCost *a = ((const Entry *)left)->cost, *b = ((const Entry *)right)->cost;
    return (a->total_ns < b->total_ns) - (a->total_ns > b->total_ns);
}

/* Chosen by self time, as the largest totals are mere wrappers, but ordered by total time. */
static GArray *choose_entries(const Report *report, GHashTable *chosen, size_t *hidden) {
    const GArray *functions = report->profile->functions;
    size_t limit = output_row_limit(&report->output, READABLE_FUNCTIONS);
    int64_t min_time_ns = view_min_time_ns(report);
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_array_set_clear_func(entries, clear_entry);
    for (guint i = 0; i < functions->len; i++) {
        const FunctionCost *cost = &g_array_index(functions, FunctionCost, i);
        if (chosen && !g_hash_table_contains(chosen, cost->function))
            continue;
        if (entries->len >= limit || cost->total_ns < min_time_ns) {
            ++*hidden;
            continue;
        }
        Entry entry = {cost, g_ptr_array_new(), g_ptr_array_new()};
        g_array_append_val(entries, entry);
    }
    g_array_sort(entries, compare_entries);
    return entries;
}

/* Gives the entries their edges, and returns the edges that touch any of them. */
static GPtrArray *connect_entries(GArray *entries, GArray *edges) {
    g_autoptr(GHashTable) by_function = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < entries->len; i++) {
        Entry *entry = &g_array_index(entries, Entry, i);
        g_hash_table_insert(by_function, (void *)entry->cost->function, entry);
    }
    GPtrArray *touching = g_ptr_array_new();
    for (guint i = 0; i < edges->len; i++) {
        Edge *edge = &g_array_index(edges, Edge, i);
        Entry *caller = g_hash_table_lookup(by_function, edge->caller);
        Entry *callee = g_hash_table_lookup(by_function, edge->callee);
        if (caller)
            g_ptr_array_add(caller->callees, edge);
        if (callee)
            g_ptr_array_add(callee->callers, edge);
        if (caller || callee)
            g_ptr_array_add(touching, edge);
    }
    return touching;
}

static void write_functions(const Output *output, Json *json, const GArray *entries) {
    static const Column columns[] = {
        {.key = "id"},      {.key = "name"},     {.key = "module"},  {.key = "calls"},
        {.key = "self_ns"}, {.key = "total_ns"}, {.key = "sampled"}, {.key = "calls_complete"}};
    Table *table = table_begin(output, json, "functions", columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < entries->len; i++) {
        const FunctionCost *cost = g_array_index(entries, Entry, i).cost;
        table_integer(table, cost->function->index);
        table_function(table, cost->function);
        table_text(table, cost->function->module->name);
        table_count(table, cost->calls);
        table_duration(table, cost->self_ns);
        table_duration(table, cost->total_ns);
        table_flag(table, cost->function->kind == FUNCTION_SAMPLED);
        table_flag(table, !cost->function->calls_are_partial);
    }
    table_end(table);
}

static void write_edge_end(Table *table, const Function *function) {
    if (function) {
        table_integer(table, function->index);
        table_function(table, function);
    } else {
        table_null(table);
        table_null(table);
    }
}

static void write_edges(const Output *output, Json *json, const GPtrArray *edges) {
    static const Column columns[] = {
        {.key = "caller_id"}, {.key = "caller"},         {.key = "callee_id"},
        {.key = "callee"},    {.key = "calls"},          {.key = "self_ns"},
        {.key = "total_ns"},  {.key = "calls_complete"}, {.key = "open_ns"}};
    Table *table = table_begin(output, json, "edges", columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < edges->len; i++) {
        const Edge *edge = edges->pdata[i];
        write_edge_end(table, edge->caller);
        write_edge_end(table, edge->callee);
        table_count(table, edge->calls);
        table_duration(table, edge->self_ns);
        table_duration(table, edge->total_ns);
        table_flag(table, !edge->callee->calls_are_partial);
        table_duration(table, edge->open_ns);
    }
    table_end(table);
}

typedef struct {
    const Profile *profile;
    Table *table;
    size_t edge_limit;
    Legend legend;
} GraphText;

static void write_figures(GraphText *text, const Edge *edge) {
    table_duration(text->table, edge->open_ns);
    view_self_cell(text->table, edge->self_ns,
                   view_is_uncertain(text->profile, edge->callee, edge->self_ns, edge->calls),
                   &text->legend);
    view_calls_cell(text->table, edge->callee, edge->calls);
}

static void write_neighbours(GraphText *text, const GPtrArray *edges, bool are_callers) {
    const char *arrow = are_callers ? "  from " : "  to   ";
    size_t shown = edges->len <= text->edge_limit + 1 ? edges->len : text->edge_limit;
    Edge rest = {0};
    for (guint i = 0; i < edges->len; i++) {
        const Edge *edge = edges->pdata[i];
        const Function *neighbour = are_callers ? edge->caller : edge->callee;
        if (i >= shown) {
            rest.calls += edge->calls;
            rest.self_ns += edge->self_ns;
            rest.open_ns += edge->open_ns;
            continue;
        }
        table_skip(text->table);
        write_figures(text, edge);
        if (neighbour) {
            const char *remark = edge->caller == edge->callee ? " (itself)" : NULL;
            view_name_cell(text->table, arrow, neighbour, remark, &text->legend);
        } else {
            table_affix(text->table, arrow, NULL);
            table_text(text->table, "(no traced caller)");
        }
    }
    if (shown == edges->len)
        return;
    g_autofree char *more = g_strdup_printf("(%s more)", format_count(edges->len - shown).text);
    table_skip(text->table);
    table_duration(text->table, rest.open_ns);
    table_duration(text->table, rest.self_ns);
    table_count(text->table, rest.calls);
    table_affix(text->table, arrow, NULL);
    table_text(text->table, more);
}

static void write_entry(GraphText *text, const Entry *entry) {
    const FunctionCost *cost = entry->cost;
    write_neighbours(text, entry->callers, true);
    view_share_cell(text->table, cost->total_ns, view_whole_ns(text->profile));
    write_figures(text, &(Edge){.callee = cost->function,
                                .calls = cost->calls,
                                .self_ns = cost->self_ns,
                                .open_ns = cost->total_ns});
    table_style(text->table, STYLE_BOLD);
    view_name_cell(text->table, NULL, cost->function, NULL, &text->legend);
    write_neighbours(text, entry->callees, false);
}

static void write_text(const Report *report, const GArray *entries, size_t hidden) {
    static const Column columns[] = {{.title = "total%"},
                                     {.title = "total", .flags = COLUMN_STOP},
                                     {.title = "self"},
                                     {.title = "calls"},
                                     {.title = "function", .flags = COLUMN_ELASTIC}};
    const Output *output = &report->output;
    bool every_edge = output->pruning.all || report->argument;
    GraphText text = {.profile = report->profile,
                      .table = table_begin(output, NULL, NULL, columns, G_N_ELEMENTS(columns)),
                      .edge_limit = every_edge ? G_MAXINT : READABLE_EDGES};
    for (guint i = 0; i < entries->len; i++) {
        if (i > 0)
            table_break(text.table, "");
        write_entry(&text, &g_array_index(entries, Entry, i));
    }
    table_end(text.table);
    view_blank_line(output);
    view_note(output,
              "\"from\" rows split a function's figures by caller; \"to\" rows are its callees' "
              "when it calls them. In a recursion, the rows' totals overlap.");
    if (hidden)
        view_note(output,
                  "Hid %s with less self time. See more with --graph FUNCTION, --limit N or --all.",
                  view_amount(hidden, "function", NULL).text);
    view_legend(report, &text.legend);
}

static bool write_graph(Report *report, GError **error) {
    g_autoptr(GHashTable) chosen = NULL;
    if (report->argument && !(chosen = view_chosen_functions(report, error)))
        return false;
    size_t hidden = 0;
    g_autoptr(GArray) entries = choose_entries(report, chosen, &hidden);
    g_autoptr(GArray) edges = profile_edges(report->profile);
    g_autoptr(GPtrArray) touching = connect_entries(entries, edges);

    Json *json = view_begin(report);
    if (json)
        write_functions(&report->output, json, entries);
    if (report->output.format == FORMAT_TEXT)
        write_text(report, entries, hidden);
    else
        write_edges(&report->output, json, touching);
    view_end(report, json);
    return true;
}

const Writer graph_view = {
    .name = "graph",
    .summary = "Callers and callees of each function",
    .flags = WRITER_TAKES_ARGUMENT | WRITER_SETS_IDLE_ASIDE,
    .write = write_graph,
};
