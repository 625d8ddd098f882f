#include "output/views/outline.h"
#include "output/views/view.h"

enum { READABLE_ROWS = 30 };

typedef struct {
    const Module *module;
    const Function *costliest;
    uint64_t functions;
    uint64_t calls;
    int64_t self_ns;
    int64_t total_ns;
    int64_t sampled_ns;
    uint32_t open_frames; /* during the walk of the tree */
} ModuleCost;

static int compare_costs(const void *left, const void *right) {
    const ModuleCost *a = *(void *const *)left, *b = *(void *const *)right;
    return (a->self_ns < b->self_ns) - (a->self_ns > b->self_ns);
}

/* A module's total is that of its outermost frames, as a recursive function's is. */
static void add_totals(const Profile *profile, GHashTable *by_module) {
    static const OutlineLimits everything = {.rows = SIZE_MAX};
    static const Output undrawn = {.format = FORMAT_JSON};
    g_autoptr(Outline) outline = outline_new(profile, &everything, &undrawn);
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    for (OutlineRow row; outline_next(outline, &row);) {
        const Node *node = profile_node(profile, row.node);
        while (stack->len >= node->depth)
            ((ModuleCost *)g_ptr_array_steal_index(stack, stack->len - 1))->open_frames--;
        ModuleCost *cost = g_hash_table_lookup(by_module, node->function->module);
        if (cost->open_frames++ == 0)
            cost->total_ns += node->total_ns;
        g_ptr_array_add(stack, cost);
    }
}

static GPtrArray *sum_modules(const Profile *profile) {
    GPtrArray *costs = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_module = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < profile->functions->len; i++) {
        const FunctionCost *part = &g_array_index(profile->functions, FunctionCost, i);
        const Module *module = part->function->module;
        ModuleCost *cost = g_hash_table_lookup(by_module, module);
        if (!cost) {
            cost = g_new(ModuleCost, 1);
            *cost = (ModuleCost){.module = module, .costliest = part->function};
            g_hash_table_insert(by_module, (void *)module, cost);
            g_ptr_array_add(costs, cost);
        }
        cost->functions++;
        cost->calls += part->calls;
        cost->self_ns += part->self_ns;
        if (part->function->kind == FUNCTION_SAMPLED)
            cost->sampled_ns += part->self_ns;
    }
    add_totals(profile, by_module);
    g_ptr_array_sort(costs, compare_costs);
    return costs;
}

static void write_row(Table *table, const ModuleCost *cost, int64_t whole_ns, Legend *legend) {
    bool sampled = cost->calls == 0 && cost->costliest->kind == FUNCTION_SAMPLED;
    legend->sampled |= sampled;
    view_share_cell(table, cost->self_ns, whole_ns);
    table_duration(table, cost->self_ns);
    table_percent(table, (double)cost->total_ns, (double)whole_ns);
    table_duration(table, cost->total_ns);
    if (sampled)
        view_calls_cell(table, cost->costliest, 0);
    else
        table_count(table, cost->calls);
    table_count(table, cost->functions);
    table_affix(table, NULL, sampled ? " [sampled]" : NULL);
    table_text(table, cost->module->name);
    table_function(table, cost->costliest);
    table_text(table, cost->module->path);
    table_duration(table, cost->sampled_ns);
    table_flag(table, sampled);
}

static bool write_modules(Report *report, G_GNUC_UNUSED GError **error) {
    static const Column columns[] = {
        {.title = "self%"},
        {"self_ns", "self", 0, 0},
        {NULL, "total%", 0, 3},
        {"total_ns", "total", 0, 0},
        {"calls", "calls", 0, 0},
        {"functions", "functions", 0, 2},
        {"name", "module", COLUMN_ELASTIC, 0},
        {"costliest", "costliest function", COLUMN_ELASTIC, 1},
        {.key = "path"},
        {.key = "sampled_ns"},
        {.key = "sampled"},
    };
    const Output *output = &report->output;
    g_autoptr(GPtrArray) costs = sum_modules(report->profile);
    size_t limit = MIN(costs->len, output_row_limit(output, READABLE_ROWS)), shown = 0;
    Legend legend = {0};
    Json *json = view_begin(report);
    Table *table = table_begin(output, json, "modules", columns, G_N_ELEMENTS(columns));
    for (; shown < limit; shown++) {
        const ModuleCost *cost = costs->pdata[shown];
        if (cost->self_ns < view_min_time_ns(report))
            break;
        write_row(table, cost, view_whole_ns(report->profile), &legend);
    }
    table_end(table);

    view_blank_line(output);
    if (shown < costs->len)
        view_note(output, "Hid %s. See more with --limit N or --all.",
                  view_amount(costs->len - shown, "module", NULL).text);
    view_legend(report, &legend);
    if (!report->profile->run.sample_source)
        view_note(output, "%s Record with --sample (FTRACE_SAMPLE=1000) to see it apart.",
                  report->profile->run.libcall_modules
                      ? "A library's time includes that of the libraries that it calls."
                      : "Time in libraries that are not instrumented counts as their callers'.");
    view_end(report, json);
    return true;
}

const Writer modules_view = {
    .name = "modules",
    .summary = "Time by executable and library",
    .flags = WRITER_SETS_IDLE_ASIDE,
    .write = write_modules,
};
