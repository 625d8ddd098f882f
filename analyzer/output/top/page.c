#include "output/top/page.h"

#include "base/units.h"
#include "output/views/view.h"

enum { LONGEST_COMMAND = 200, SHORTEST_COMMAND = 24 };

int64_t page_span_ns(const Page *page) {
    return page->since_start ? page->monitor->run.duration_ns : page->monitor->interval_ns;
}

/* ---- The heading ---- */

static void write_run(const Page *page) {
    const RunInfo *run = &page->monitor->run;
    const Output *output = page->output;
    if (!*run->command) {
        text_line(output, STYLE_BOLD, "Nothing yet (%s)", page->state);
        return;
    }
    g_autofree char *facts = g_strdup_printf("(%s mode%s, %s, %s)", run_mode_name(run->mode),
                                             run->traced_by == TRACED_BY_HOOKS ? "" : ", patched",
                                             format_duration(run->duration_ns).text, page->state);
    int room = output->width ? (int)output->width - (int)strlen(facts) - 2 : LONGEST_COMMAND;
    g_autofree char *safe_command = text_safe(run->command);
    g_autofree char *command = text_fit(safe_command, MAX(room, SHORTEST_COMMAND));
    text_line(output, STYLE_BOLD, "%s  %s", command, facts);
}

static void append_threads(GString *text, const Page *page) {
    if (page->thread && page->kind != PAGE_THREADS) {
        g_autofree char *label = view_thread_label(page->output, &page->thread->info);
        g_string_append_printf(text, " of %s", label);
        return;
    }
    const GPtrArray *threads = page->monitor->threads;
    uint64_t busy = 0;
    for (guint i = 0; i < threads->len; i++) {
        WatchedThread *thread = threads->pdata[i];
        if (page->since_start || monitor_profile(page->monitor, thread, false)->nodes->len > 1)
            busy += thread->info.merged;
    }
    busy -= page_idle_threads(page);
    if (busy > 1)
        g_string_append_printf(text, ", summed over %s", view_amount(busy, "thread", NULL).text);
}

unsigned page_lines_above_rows(const Page *page) {
    return page_idle_threads(page) ? 4 : 3;
}

void page_write_heading(const Page *page) {
    static const char *const orders[SORT_ORDERS] = {
        [SORT_TOTAL] = "total time", [SORT_CALLS] = "calls", [SORT_NAME] = "name"};
    const Profile *profile = page_profile(page);
    write_run(page);
    g_autoptr(GString) text = g_string_new("Since the start");
    if (!page->since_start)
        g_string_printf(text, "Last %s", format_duration(page_span_ns(page)).text);
    g_string_append_printf(text, ": %s", format_duration(view_whole_ns(profile)).text);
    uint64_t calls = view_call_count(profile);
    if (calls || !page->monitor->run.sample_source)
        g_string_append_printf(text, " in %s", view_amount(calls, "call", NULL).text);
    else
        g_string_append(text, " sampled");
    append_threads(text, page);
    if (orders[page->sort] && (page->kind == PAGE_FUNCTIONS || page->kind == PAGE_THREADS))
        g_string_append_printf(text, "; by %s", orders[page->sort]);
    if (*page->search)
        g_string_append_printf(text, "; only '%s'", page->search);
    text_line(page->output, STYLE_PLAIN, "%s", text->str);
    uint64_t idle = page_idle_threads(page);
    if (idle)
        text_line(page->output, STYLE_PLAIN, "Set aside %s. %s includes %s.",
                  view_amount(idle, "idle thread", NULL).text, page->folds ? "The key a" : "--all",
                  idle == 1 ? "it" : "them");
}

/* ---- Rows with costs ---- */

static Table *begin_table(const Page *page, Json *json) {
    bool of_threads = page->kind == PAGE_THREADS, by_self = page->kind == PAGE_FUNCTIONS;
    bool sampled = page->monitor->run.sample_source != 0;
    /* Where nothing is instrumented there are no calls, and a total is a self time. */
    bool has_calls = !sampled || view_call_count(monitor_profile(page->monitor, NULL, true)) > 0;
    bool has_total = has_calls && !of_threads;
    const Column columns[] = {
        {.title = of_threads ? "share" : "self%", .drop_order = by_self || !has_total ? 0 : 7},
        {"self_ns", of_threads ? "time" : "self", .drop_order = by_self ? 1 : 3},
        {.title = has_total ? "total%" : NULL,
         .drop_order = page->sort == SORT_TOTAL || !by_self ? 0 : 4},
        {"total_ns", has_total ? "total" : NULL, .drop_order = by_self ? 6 : 1},
        {"calls", has_calls && page->since_start ? "calls" : NULL, .drop_order = 2},
        {"calls_per_second", has_calls ? "calls/s" : NULL, .drop_order = page->since_start ? 5 : 2},
        {"module", of_threads ? NULL : "module", COLUMN_LEFT,
         .drop_order = by_self || sampled ? 3 : 8},
        {"name", of_threads ? "thread" : "function", COLUMN_ELASTIC, .drop_order = 0},
        {.key = "symbol"},
        {.key = "sampled"},
    };
    return table_begin(page->output, json, "functions", columns, G_N_ELEMENTS(columns));
}

static bool is_uncertain(const Page *page, const Row *row) {
    const Profile measured = {.run = page->monitor->run};
    return row->function && view_is_uncertain(&measured, row->function, row->self_ns, row->calls);
}

static void write_costs(Table *table, const Page *page, const Row *row) {
    int64_t whole_ns = view_whole_ns(page_profile(page)), span_ns = page_span_ns(page);
    view_share_cell(table, row->self_ns, whole_ns);
    view_self_cell(table, row->self_ns, is_uncertain(page, row), &(Legend){0});
    view_share_cell(table, row->total_ns, whole_ns);
    table_duration(table, row->total_ns);
    double rate = span_ns ? (double)row->calls * 1e9 / (double)span_ns : 0;
    if (row->function && row->function->kind == FUNCTION_SAMPLED && table_is_for_people(table)) {
        table_null(table);
        table_null(table);
    } else {
        table_count(table, row->calls);
        table_count(table, (uint64_t)MIN(rate + 0.5, (double)INT64_MAX));
    }
}

/* Indents from the shallowest row in view, so that a deep part of the tree still has room. */
static char *branch(const Page *page, const Row *row, uint32_t least_depth) {
    if (page->kind != PAGE_TREE)
        return NULL;
    const char *mark = row->open ? "-" : row->has_children ? "+" : " ";
    uint32_t indent = MIN(2 * (uint64_t)(row->depth - least_depth), page->output->width / 2);
    return g_strdup_printf("%*s%s ", (int)indent, "", mark);
}

static void write_name(Table *table, const Page *page, const Row *row, uint32_t least_depth) {
    const Function *function = row->function;
    table_style(table, STYLE_DIM);
    table_text(table, function ? function->module->name : "");
    g_autofree char *before = branch(page, row, least_depth);
    table_style(table, row->style);
    table_affix(table, before, NULL);
    if (function)
        table_function(table, function);
    else
        table_text(table, row->text);
    table_text(table, function ? function->symbol : "");
    table_flag(table, function && function->kind == FUNCTION_SAMPLED);
}

static void write_table(const Page *page, Json *json, const Row *rows, size_t count) {
    uint32_t least_depth = UINT32_MAX;
    for (size_t i = 0; i < count; i++)
        least_depth = MIN(least_depth, rows[i].depth);
    Table *table = begin_table(page, json);
    for (const Row *row = rows; row < rows + count; row++) {
        if (row->has_costs) {
            write_costs(table, page, row);
            write_name(table, page, row, least_depth);
        } else {
            table_break(table, row->text);
        }
    }
    table_end(table);
}

void page_write_rows(const Page *page, Json *json, const Row *rows, size_t count) {
    static const char *const text_titles[] = {
        [PAGE_STACKS] = "Stacks, innermost first",
        [PAGE_OUTPUT] = "The end of the program's output; all of it is printed when you quit",
        [PAGE_HELP] = "Warnings and keys",
    };
    if (!text_titles[page->kind]) {
        write_table(page, json, rows, count);
        return;
    }
    text_line(page->output, STYLE_BOLD, "%s", text_titles[page->kind]);
    for (size_t i = 0; i < count; i++)
        text_line(page->output, rows[i].style, "%s", rows[i].text);
}
