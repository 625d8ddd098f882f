/* A comparison for people: text and Markdown. */
#include <math.h>

#include "output/diff/diff.h"
#include "output/diff/phrases.h"
#include "output/table.h"
#include "output/views/view.h"

enum { READABLE_ROWS = 12, READABLE_NOTES = 8, READABLE_WARNINGS = 12 };

/* GitHub refuses a comment of over 65,536 characters, which is less than a job's summary may have.
 * This leaves room for a few words of the user's. */
enum { MOST_MARKDOWN_BYTES = 60000, MOST_MARKDOWN_LINE_BYTES = 6000 };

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
    if (change->presence != IN_BOTH)
        return g_strdup(change->presence == ADDED ? "added" : "removed");
    if (change->calls_vary)
        return g_strdup(change->calls_are_partial ? "" : "vary");
    if (base == 0 || growth == 0)
        return g_strdup(base > 0 ? "same" : "");
    return g_strdup_printf("%c%s", growth < 0 ? '-' : '+', format_percent(fabs(growth), base).text);
}

static void write_readable_row(const Output *output, Table *table, const Change *change) {
    g_autofree char *corrected = phrase_corrected(change);
    g_autofree char *calls = calls_cell(change);
    table_style(table, style_of(output, change->verdict));
    table_text(table,
               change->is_helper && !change->verdict ? "library" : verdict_name(change->verdict));
    for (Side side = BASE; side < SIDES; side++) {
        if (change->presence == (side == BASE ? ADDED : REMOVED))
            table_null(table);
        else
            table_duration(table, change->charged_ns[side]);
    }
    table_text(table, change->mostly_hooks ? "" : phrase_measured(change).text);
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
    return !is_regression(change) && !change->is_helper && change->presence != IN_BOTH;
}

/* A few samples do not show that the other side lacks a function. */
static bool is_stray(const Comparison *comparison, const Change *change) {
    const double LEAST_SHARE = 0.005;
    return is_one_sided(change) && !change->calls[BASE] && !change->calls[HEAD] &&
           (double)MAX(change->ns[BASE], change->ns[HEAD]) <=
               LEAST_SHARE * (double)comparison->total.ns[BASE];
}

static bool has_other_calls(const Change *change) {
    const double MAY_BE_CHANCE = 0.05;
    double base = (double)change->calls[BASE];
    if (change->counted_once && fabs((double)change->calls[HEAD] - base) < MAY_BE_CHANCE * base)
        return false;
    return change->function && !is_regression(change) && change->presence == IN_BOTH &&
           !change->is_helper && !change->calls_vary && change->calls[BASE] != change->calls[HEAD];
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
        if (!list->takes(change) || is_stray(comparison, change) || count++ >= most)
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
    /* The reader of a pull request does not see stderr. */
    size_t warnings =
        is_markdown ? MIN(comparison->warnings->len, output_row_limit(output, READABLE_WARNINGS))
                    : 0;
    for (guint i = 0; i < warnings; i++) {
        if (comparison->verdict == VERDICT_INCONCLUSIVE &&
            g_strcmp0(comparison->warnings->pdata[i], comparison->refusal) == 0)
            continue;
        fputs("\n> **Warning:** ", output->stream);
        write_paragraph(output, STYLE_PLAIN, comparison->warnings->pdata[i]);
    }
    fputc('\n', output->stream);
    write_changes(output, comparison);
    for (size_t i = 0; i < G_N_ELEMENTS(lesser_notes); i++)
        write_notes(output, comparison, &lesser_notes[i]);
    view_names_legend(output);
}

/* Whole lines go, so that no table row or code span is left open. */
static void write_what_fits(FILE *stream, const char *markdown) {
    g_auto(GStrv) lines = g_strsplit(markdown, "\n", -1);
    size_t bytes = 0, left_out = 0;
    for (char **line = lines; *line && line[1]; line++) {
        size_t size = strlen(*line) + 1;
        bytes += size > MOST_MARKDOWN_LINE_BYTES ? 0 : size;
        if (size > MOST_MARKDOWN_LINE_BYTES || bytes > MOST_MARKDOWN_BYTES)
            left_out++;
        else
            fprintf(stream, "%s\n", *line);
    }
    if (left_out)
        fprintf(stream, "\nLeft out to fit a comment: %s. `--format text` has them all.\n",
                view_amount(left_out, "line", NULL).text);
}

void diff_write_readable(const Output *output, const Comparison *comparison) {
    if (output->format != FORMAT_MARKDOWN) {
        write_readable(output, comparison);
        return;
    }
    char *markdown = NULL;
    size_t size = 0;
    Output whole = *output;
    whole.stream = open_memstream(&markdown, &size);
    if (!whole.stream)
        g_error("out of memory");
    write_readable(&whole, comparison);
    fclose(whole.stream);
    write_what_fits(output->stream, markdown);
    free(markdown);
}

void diff_write_markdown_failure(const Output *output, const char *reason) {
    g_auto(GStrv) lines = g_strsplit(reason, "\n", -1);
    g_autoptr(GString) markdown = g_string_new("### No verdict: ");
    for (char **line = lines; *line; line++) {
        g_autofree char *escaped = text_markdown(*line);
        g_string_append_printf(markdown, line == lines ? "%s\n\n" : "> %s  \n", escaped);
    }
    write_what_fits(output->stream, markdown->str);
}
