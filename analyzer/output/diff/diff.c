#include "output/diff/diff.h"

#include <math.h>

#include "output/diff/phrases.h"
#include "output/table.h"
#include "output/views/view.h"

enum { READABLE_ROWS = 12, READABLE_NOTES = 8 };

static const Change *change_at(const Comparison *comparison, guint index) {
    return &g_array_index(comparison->changes, Change, index);
}

static double percent_of_base(const Change *change, double ns) {
    return 100 * ns / (double)change->ns[BASE];
}

/* ---- For programs: JSON and CSV ---- */

static const Column data_columns[] = {
    {.key = "name"},           {.key = "symbol"},      {.key = "module"},
    {.key = "unit"},           {.key = "verdict"},     {.key = "presence"},
    {.key = "base_ns"},        {.key = "head_ns"},     {.key = "base_calls"},
    {.key = "head_calls"},     {.key = "calls_vary"},  {.key = "change_ns"},
    {.key = "change_percent"}, {.key = "low_percent"}, {.key = "high_percent"},
    {.key = "limit_percent"},  {.key = "runs_needed"}, {.key = "reason"},
    {.key = "path"},
};

static void write_data_row(Table *table, const Change *change, const char *path) {
    static const char *const presences[] = {"both", "added", "removed"};
    table_function(table, change->function);
    table_text(table, change->function->symbol);
    table_text(table, change->function->module->name);
    table_text(table, change->function->unit);
    table_text(table, verdict_name(change->verdict));
    table_text(table, presences[change->presence]);
    table_duration(table, change->ns[BASE]);
    table_duration(table, change->ns[HEAD]);
    table_count(table, change->calls[BASE]);
    table_count(table, change->calls[HEAD]);
    table_flag(table, change->calls_vary);
    table_duration(table, llround(change->change_ns.estimate));
    table_real(table, percent_of_base(change, change->change_ns.estimate));
    table_real(table, percent_of_base(change, change->change_ns.low));
    table_real(table, percent_of_base(change, change->change_ns.high));
    table_real(table, percent_of_base(change, change->limit_ns));
    table_integer(table, change->runs_needed);
    table_text(table, change->reason);
    table_text(table, path);
}

static void write_total(Json *json, const Change *total) {
    json_begin_object(json, "total");
    json_string(json, "verdict", verdict_name(total->verdict));
    json_integer(json, "base_ns", total->ns[BASE]);
    json_integer(json, "head_ns", total->ns[HEAD]);
    json_integer(json, "base_calls", (int64_t)total->calls[BASE]);
    json_integer(json, "head_calls", (int64_t)total->calls[HEAD]);
    json_real(json, "change_percent", percent_of_base(total, total->change_ns.estimate));
    json_real(json, "low_percent", percent_of_base(total, total->change_ns.low));
    json_real(json, "high_percent", percent_of_base(total, total->change_ns.high));
    json_string(json, "reason", total->reason);
    json_end_object(json);
}

static void write_data(const Output *output, const Comparison *comparison) {
    Json *json = json_begin_document(output);
    json_string(json, "verdict", verdict_name(comparison->verdict));
    json_integer(json, "base_runs", comparison->runs[BASE]);
    json_integer(json, "head_runs", comparison->runs[HEAD]);
    json_bool(json, "paired", comparison->paired);
    json_bool(json, "without_preemption", comparison->without_preemption);
    json_integer(json, "runs_needed", comparison->runs_needed);
    json_real(json, "threshold_percent", 100 * comparison->threshold);
    write_total(json, &comparison->total);

    Table *table = table_begin(output, json, "functions", data_columns, G_N_ELEMENTS(data_columns));
    for (guint i = 0; i < MIN(comparison->changes->len, output_row_limit(output, 0)); i++) {
        g_autofree char *path = phrase_path(output, comparison, change_at(comparison, i));
        write_data_row(table, change_at(comparison, i), path);
    }
    table_end(table);
    json_end_document(json, comparison->warnings);
}

/* ---- For people: text and Markdown ---- */

static const Column readable_columns[] = {
    {.title = "verdict", .flags = COLUMN_LEFT}, {.title = "base", .drop_order = 3},
    {.title = "head", .drop_order = 3},         {.title = "change"},
    {.title = "corrected", .drop_order = 1},    {.title = "limit", .drop_order = 4},
    {.title = "calls", .drop_order = 2},        {.title = "function", .flags = COLUMN_ELASTIC},
};

static Style style_of(const Output *output, Verdict verdict) {
    static const Style colours[] = {STYLE_PLAIN, STYLE_GREEN, STYLE_YELLOW, STYLE_RED};
    bool is_bold = output->format == FORMAT_MARKDOWN && verdict == VERDICT_REGRESSION;
    return is_bold ? STYLE_BOLD : colours[verdict];
}

static char *calls_cell(const Change *change) {
    double base = (double)change->calls[BASE], growth = (double)change->calls[HEAD] - base;
    if (change->calls_vary)
        return g_strdup("vary");
    if (change->presence != IN_BOTH)
        return g_strdup(change->presence == ADDED ? "added" : "removed");
    if (base == 0 || growth == 0)
        return g_strdup(base > 0 ? "same" : "");
    return g_strdup_printf("%c%s", growth < 0 ? '-' : '+', format_percent(fabs(growth), base).text);
}

static void write_readable_row(const Output *output, Table *table, const Change *change) {
    g_autofree char *corrected = phrase_corrected(change);
    g_autofree char *calls = calls_cell(change);
    table_style(table, style_of(output, change->verdict));
    table_text(table, verdict_name(change->verdict));
    for (Side side = BASE; side < SIDES; side++) {
        if (change->presence == (side == BASE ? ADDED : REMOVED))
            table_null(table);
        else
            table_duration(table, change->ns[side]);
    }
    table_text(table, phrase_measured(change).text);
    table_text(table, corrected);
    table_text(table, phrase_limit(change).text);
    table_text(table, calls);
    if (change->function)
        table_function(table, change->function);
    else
        table_text(table, "(" WHOLE_PROGRAM ")");
}

static void write_paragraph(const Output *output, Style style, const char *text) {
    if (output->format != FORMAT_MARKDOWN) {
        text_paragraph(output, style, "%s", text);
        return;
    }
    g_autofree char *escaped = text_markdown(text);
    fprintf(output->stream, "%s\n", escaped);
}

/* An item of a list. `subject` is code, and so is `path`, which may be "". */
static void write_note(const Output *output, const char *subject, const char *remark,
                       const char *path) {
    if (output->format != FORMAT_MARKDOWN) {
        text_item(output, "%s: %s", subject, remark);
        if (*path)
            text_line(output, STYLE_DIM, "    grew most at %s", path);
        return;
    }
    g_autofree char *code = text_markdown_code(subject), *prose = text_markdown(remark);
    g_autofree char *path_code = text_markdown_code(path);
    fprintf(output->stream, "- %s: %s%s%s\n", code, prose, *path ? " Grew most at " : "",
            *path ? path_code : "");
}

typedef struct {
    const char *title;
    bool (*takes)(const Change *change);
} NoteList;

static bool is_regression(const Change *change) {
    return change->verdict == VERDICT_REGRESSION;
}

static bool is_one_sided(const Change *change) {
    return !is_regression(change) && change->presence != IN_BOTH;
}

static bool has_other_calls(const Change *change) {
    return change->function && !is_regression(change) && change->presence == IN_BOTH &&
           !change->calls_vary && change->calls[BASE] != change->calls[HEAD];
}

static bool has_other_reason(const Change *change) {
    return (change->explained || change_is_probable_growth(change)) && !is_regression(change) &&
           !is_one_sided(change) && !has_other_calls(change);
}

static const NoteList regressions = {"Regressions:", is_regression};

static const NoteList lesser_notes[] = {
    {"Added and removed:", is_one_sided},
    {"Changed call counts:", has_other_calls},
    {"Notes:", has_other_reason},
};

static void write_notes(const Output *output, const Comparison *comparison, const NoteList *list) {
    size_t count = 0, most = output_row_limit(output, READABLE_NOTES);
    for (guint i = 0; i <= comparison->changes->len; i++) {
        const Change *change = comparison_row(comparison, i);
        if (!list->takes(change) || count++ >= most)
            continue;
        if (count == 1)
            fprintf(output->stream, "\n%s\n", list->title);
        g_autofree char *remark = phrase_change(change);
        g_autofree char *path = phrase_path(output, comparison, change);
        write_note(output,
                   change->function ? text_function_name(output, change->function) : WHOLE_PROGRAM,
                   remark, path);
    }
    if (count > most)
        fprintf(output->stream, "%s and %s more\n", output->format == FORMAT_MARKDOWN ? "-" : " ",
                format_count(count - most).text);
}

static void write_changes(const Output *output, const Comparison *comparison) {
    size_t shown = MIN(comparison->changes->len, output_row_limit(output, READABLE_ROWS));
    Table *table =
        table_begin(output, NULL, NULL, readable_columns, G_N_ELEMENTS(readable_columns));
    for (guint i = 0; i <= shown; i++)
        write_readable_row(output, table, comparison_row(comparison, i));
    table_end(table);
    fputc('\n', output->stream);
    if (shown < comparison->changes->len)
        fprintf(output->stream, "%s; --all shows them.\n",
                view_amount(comparison->changes->len - shown, "more function", NULL).text);
    write_paragraph(output, STYLE_DIM, CORRECTED_LEGEND);
}

static void write_readable(const Output *output, const Comparison *comparison) {
    bool is_markdown = output->format == FORMAT_MARKDOWN;
    g_autofree char *verdict = phrase_verdict(comparison), *method = phrase_method(comparison);
    fputs(is_markdown ? "### " : "", output->stream);
    write_paragraph(output, style_of(output, comparison->verdict), verdict);
    fputs(is_markdown ? "\n" : "", output->stream);
    write_paragraph(output, STYLE_PLAIN, method);
    write_notes(output, comparison, &regressions);
    fputc('\n', output->stream);
    write_changes(output, comparison);
    for (size_t i = 0; i < G_N_ELEMENTS(lesser_notes); i++)
        write_notes(output, comparison, &lesser_notes[i]);
    /* The reader of a pull request does not see stderr. */
    for (guint i = 0; is_markdown && i < comparison->warnings->len; i++) {
        fputs("\n> **Warning:** ", output->stream);
        write_paragraph(output, STYLE_PLAIN, comparison->warnings->pdata[i]);
    }
}

void diff_write(const Output *output, const Comparison *comparison) {
    if (output->format == FORMAT_JUNIT)
        diff_write_junit(output, comparison);
    else if (output->format == FORMAT_JSON || output->format == FORMAT_CSV)
        write_data(output, comparison);
    else
        write_readable(output, comparison);
}
