#include "output/views/tree_table.h"

#include "base/units.h"
#include "output/views/outline.h"

enum { READABLE_ROWS = 60, READABLE_CALLER_ROWS = 40 };

/* Every chain of callers runs up to main with the same weight, and would crowd out the others. */
static const double CALLER_DISCOUNT = 0.7;

typedef struct {
    const Report *report;
    const Profile *tree;
    Table *table;
    bool of_callees;
    bool knows_waits;
    Legend legend;
} TreeTable;

static void begin_table(TreeTable *writer, Json *json) {
    bool callees = writer->of_callees;
    const char *blocked = callees ? view_wait_title(writer->report, "blocked") : NULL;
    const Column columns[] = {
        {.key = "id"},
        {.key = "parent"},
        {.key = "depth"},
        {.title = callees ? "total%" : "time%", .flags = COLUMN_STOP},
        {.key = "total_ns", .title = callees ? "total" : "time"},
        {.title = callees ? "self%" : NULL, .drop_order = 2},
        {.key = callees ? "self_ns" : NULL, .title = callees ? "self" : NULL},
        {.key = callees ? "blocked_ns" : NULL, .title = blocked, .drop_order = 1},
        {.key = callees ? "preempted_ns" : NULL},
        {.key = "calls", .title = "calls"},
        {.key = "name", .title = "function", .flags = COLUMN_ELASTIC | COLUMN_STOP},
        {.key = "module"},
        {.key = "sampled"},
        {.key = callees ? "uncertain" : NULL},
        {.key = "calls_complete"},
    };
    writer->table =
        table_begin(&writer->report->output, json, "nodes", columns, G_N_ELEMENTS(columns));
}

static void write_node(TreeTable *writer, const OutlineRow *row) {
    Table *table = writer->table;
    const Profile *profile = writer->report->profile;
    const Node *node = profile_node(writer->tree, row->node);
    bool uncertain = writer->of_callees &&
                     view_is_uncertain(profile, node->function, node->self_ns, node->calls);
    char hidden[16] = "";
    if (row->hidden)
        snprintf(hidden, sizeof hidden, " +%u", row->hidden);

    table_integer(table, row->node);
    if (node->parent == PROFILE_ROOT)
        table_null(table);
    else
        table_integer(table, node->parent);
    table_integer(table, node->depth - 1);
    view_share_cell(table, node->total_ns, view_whole_ns(profile));
    table_duration(table, node->total_ns);
    view_share_cell(table, node->self_ns, view_whole_ns(profile));
    view_self_cell(table, node->self_ns, uncertain, &writer->legend);
    view_known_time_cell(table, writer->knows_waits ? node->blocked_ns : -1);
    view_known_time_cell(table, writer->knows_waits ? node->preempted_ns : -1);
    if (writer->of_callees || node->calls)
        view_calls_cell(table, node->function, node->calls);
    else if (table_is_for_people(table))
        table_null(table); /* above a sampled function */
    else
        table_count(table, 0);
    table_style(table, !writer->of_callees && node->depth == 1 ? STYLE_BOLD : STYLE_PLAIN);
    view_name_cell(table, row->branch, node->function, hidden, &writer->legend);
    table_text(table, node->function->module->name);
    table_flag(table, node->function->kind == FUNCTION_SAMPLED);
    table_flag(table, uncertain);
    table_flag(table, !node->function->calls_are_partial);
}

static void write_remainder(TreeTable *writer, const OutlineRow *row) {
    Table *table = writer->table;
    table_skip(table);
    table_style(table, STYLE_DIM);
    table_percent(table, (double)row->hidden_ns, (double)view_whole_ns(writer->report->profile));
    table_style(table, STYLE_DIM);
    table_duration(table, row->hidden_ns);
    table_skip(table);
    g_autofree char *text = g_strdup_printf("(%s more)", format_count(row->hidden).text);
    table_style(table, STYLE_DIM);
    table_affix(table, row->branch, NULL);
    table_text(table, text);
    table_skip(table);
}

static void write_foot(const TreeTable *writer, const Outline *outline) {
    const Output *output = &writer->report->output;
    const char *relation = writer->of_callees ? "callee" : "caller";
    int64_t largest_ns = 0;
    size_t hidden = outline_hidden(outline, &largest_ns);
    if (!writer->of_callees || hidden || outline_is_compact(outline) || writer->legend.uncertain ||
        writer->legend.sampled)
        view_blank_line(output);
    if (hidden)
        view_note(
            output,
            "Hid %s of %s, the largest %s; +N counts a row's hidden %ss. "
            "See more with --all, --min-percent, --min-time, --depth or --focus.",
            format_count(hidden).text,
            view_amount(writer->tree->nodes->len - 1, "call path", NULL).text,
            format_percent((double)largest_ns, (double)view_whole_ns(writer->report->profile)).text,
            relation);
    if (outline_is_compact(outline))
        view_note(output, "↳ is the only %s shown of the row above.", relation);
    view_legend(writer->report, &writer->legend);
}

void tree_table_write(const Report *report, Json *json, const Profile *tree, TreeKind kind) {
    const Output *output = &report->output;
    TreeTable writer = {.report = report,
                        .tree = tree,
                        .of_callees = kind == TREE_OF_CALLEES,
                        .knows_waits = view_knows_waits(report->profile)};
    size_t readable = writer.of_callees ? READABLE_ROWS : READABLE_CALLER_ROWS;
    OutlineLimits limits = {
        .rows = output_row_limit(output, output->pruning.depth ? SIZE_MAX : readable),
        .depth = output->pruning.depth,
        .min_time_ns = view_min_time_ns(report),
        .discount = writer.of_callees ? 1 : CALLER_DISCOUNT,
    };
    g_autoptr(Outline) outline = outline_new(tree, &limits, output);
    begin_table(&writer, json);
    for (OutlineRow row; outline_next(outline, &row) && !ferror(output->stream);) {
        if (row.remainder)
            write_remainder(&writer, &row);
        else
            write_node(&writer, &row);
    }
    table_end(writer.table);
    if (output->format == FORMAT_TEXT && kind != TREE_OF_FIRST_CALLERS)
        write_foot(&writer, outline);
}
