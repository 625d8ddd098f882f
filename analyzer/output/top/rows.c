#include "output/top/rows.h"

#include <string.h>

#include "output/views/view.h"
#include "profile/edges.h"

uint64_t page_idle_threads(const Page *page) {
    bool has_functions =
        page->kind == PAGE_FUNCTIONS || page->kind == PAGE_NEIGHBOURS || page->kind == PAGE_TREE;
    if (page->with_idle || page->thread || !has_functions)
        return 0;
    return monitor_work(page->monitor, page->since_start)->idle_threads;
}

const Profile *page_profile(const Page *page) {
    if (page_idle_threads(page))
        return monitor_work(page->monitor, page->since_start)->profile;
    WatchedThread *thread = page->kind == PAGE_THREADS ? NULL : page->thread;
    return monitor_profile(page->monitor, thread, page->since_start);
}

bool search_finds_text(const Page *page, const char *text) {
    return strcasestr(text, page->search) != NULL;
}

bool search_finds_function(const Page *page, const Function *function) {
    return search_finds_text(page, text_function_name(page->output, function)) ||
           search_finds_text(page, function->module->name);
}

Row *rows_add_text(GArray *rows, Style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Row row = {.text = g_strdup_vprintf(format, arguments), .style = style};
    va_end(arguments);
    g_array_append_val(rows, row);
    return &g_array_index(rows, Row, rows->len - 1);
}

static int falling(uint64_t a, uint64_t b) {
    return (a < b) - (a > b);
}

static const char *row_name(const Page *page, const Row *row) {
    return row->function ? text_function_name(page->output, row->function) : row->thread->info.name;
}

static int compare_rows(const void *left, const void *right, void *data) {
    const Page *page = data;
    const Row *a = left, *b = right;
    switch (page->sort) {
    case SORT_TOTAL:
        return falling(a->total_ns, b->total_ns);
    case SORT_CALLS:
        return falling(a->calls, b->calls);
    case SORT_NAME:
        return g_ascii_strcasecmp(row_name(page, a), row_name(page, b));
    default:
        return falling(a->self_ns, b->self_ns);
    }
}

static void sort_from(GArray *rows, guint first, const Page *page) {
    if (rows->len > first)
        g_qsort_with_data(&g_array_index(rows, Row, first), (gint)(rows->len - first), sizeof(Row),
                          compare_rows, (void *)page);
}

static Row function_row(const Function *function, uint64_t calls, int64_t self_ns,
                        int64_t total_ns) {
    return (Row){.has_costs = true,
                 .id = (uintptr_t)function,
                 .function = function,
                 .calls = calls,
                 .self_ns = self_ns,
                 .total_ns = total_ns};
}

static void add_functions(GArray *rows, const Page *page) {
    const GArray *costs = page_profile(page)->functions;
    for (guint i = 0; i < costs->len; i++) {
        const FunctionCost *cost = &g_array_index(costs, FunctionCost, i);
        Row row = function_row(cost->function, cost->calls, cost->self_ns, cost->total_ns);
        if (search_finds_function(page, cost->function))
            g_array_append_val(rows, row);
    }
    sort_from(rows, 0, page);
}

/* One function can be in all three parts of the page, so the low bits of an id say which. */
typedef enum { PART_ITSELF, PART_CALLERS, PART_CALLEES } NeighbourPart;

static void add_edges(GArray *rows, const Page *page, const GArray *edges, NeighbourPart part) {
    rows_add_text(rows, STYLE_DIM, "%s", "");
    rows_add_text(rows, STYLE_DIM, "%s",
                  part == PART_CALLERS ? "Callers, with its calls and time from each:"
                                       : "Callees, with their calls and time from here:");
    guint first = rows->len;
    for (guint i = 0; i < edges->len; i++) {
        const Edge *edge = &g_array_index(edges, Edge, i);
        const Function *near = part == PART_CALLERS ? edge->callee : edge->caller;
        const Function *far = part == PART_CALLERS ? edge->caller : edge->callee;
        if (near != page->function || !far || !search_finds_function(page, far))
            continue;
        Row row = function_row(far, edge->calls, edge->self_ns, edge->open_ns);
        row.id |= part;
        g_array_append_val(rows, row);
    }
    if (rows->len == first)
        rows_add_text(rows, STYLE_DIM, "  none");
}

static void add_neighbours(GArray *rows, const Page *page) {
    const Profile *profile = page_profile(page);
    Row itself = function_row(page->function, 0, 0, 0);
    for (guint i = 0; i < profile->functions->len; i++) {
        const FunctionCost *cost = &g_array_index(profile->functions, FunctionCost, i);
        if (cost->function == page->function)
            itself = function_row(cost->function, cost->calls, cost->self_ns, cost->total_ns);
    }
    g_array_append_val(rows, itself);
    g_autoptr(GArray) edges = profile_edges(profile);
    add_edges(rows, page, edges, PART_CALLERS);
    add_edges(rows, page, edges, PART_CALLEES);
}

static void add_thread(GArray *rows, const Page *page, WatchedThread *thread, const char *label) {
    const Profile *profile = monitor_profile(page->monitor, thread, page->since_start);
    Row *row = rows_add_text(rows, STYLE_PLAIN, "%s", label);
    row->has_costs = true;
    row->id = (uintptr_t)thread;
    row->thread = thread;
    row->calls = view_call_count(profile);
    row->self_ns = row->total_ns = view_whole_ns(profile);
    row->style = thread == page->thread ? STYLE_BOLD : STYLE_PLAIN;
}

static void add_threads(GArray *rows, const Page *page) {
    const GPtrArray *threads = page->monitor->threads;
    add_thread(rows, page, NULL, "all threads");
    for (guint i = 0; i < threads->len; i++) {
        WatchedThread *thread = threads->pdata[i];
        g_autofree char *label = view_thread_label(page->output, &thread->info);
        if (search_finds_text(page, label))
            add_thread(rows, page, thread, label);
    }
    sort_from(rows, 1, page);
}

static void clear_row(void *row) {
    g_free(((Row *)row)->text);
}

GArray *rows_of_page(const Page *page) {
    static void (*const add_rows[])(GArray *, const Page *) = {
        [PAGE_FUNCTIONS] = add_functions, [PAGE_NEIGHBOURS] = add_neighbours,
        [PAGE_TREE] = rows_add_tree,      [PAGE_THREADS] = add_threads,
        [PAGE_STACKS] = rows_add_stacks,  [PAGE_OUTPUT] = rows_add_output,
        [PAGE_HELP] = rows_add_help,
    };
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(Row));
    g_array_set_clear_func(rows, clear_row);
    add_rows[page->kind](rows, page);
    return rows;
}
