#include "base/units.h"
#include "output/value_forms.h"
#include "output/views/replay_rows.h"
#include "output/views/view.h"

enum { READABLE_ROWS = 200, OVERVIEW_CALLS = 100, INDENT = 2, LEVELS_WITHOUT_TERMINAL = 40 };

static gboolean no_fold_option;

static const GOptionEntry options[] = {
    {"no-fold", 0, 0, G_OPTION_ARG_NONE, &no_fold_option, "--replay: a row for every call", NULL},
    G_OPTION_ENTRY_NULL,
};

typedef struct {
    const Output *output;
    Json *json;
    Table *table; /* NULL while rows are only counted */
    size_t limit;
    size_t rows;
    bool overflowed;
    bool folded;
    const ThreadInfo *thread;
} Listing;

/* Beyond the room for indentation, the depth stands in figures. */
static char *indentation(const Output *output, const ReplayRow *row) {
    unsigned most = output->width ? output->width / 5 / INDENT : LEVELS_WITHOUT_TERMINAL;
    const char *sign = row->is_mark ? "◆ " : "";
    if (row->call.depth <= most)
        return g_strdup_printf("%*s%s", (int)row->call.depth * INDENT, "", sign);
    g_autofree char *depth = g_strdup_printf("[%u] ", row->call.depth);
    return g_strdup_printf("%*s%s", (int)(most + 1) * INDENT, depth, sign);
}

static void write_name(Listing *listing, const ReplayRow *row) {
    if (!table_is_for_people(listing->table)) {
        table_function(listing->table, row->call.function);
        return;
    }
    g_autofree char *before = indentation(listing->output, row);
    g_autofree char *values =
        values_text(row->call.values, row->call.function, !row->call.unfinished);
    g_autofree char *fitted =
        listing->output->width ? text_fit(values, listing->output->width / 2) : NULL;
    g_autoptr(GString) after = g_string_new(fitted ? fitted : values);
    if (row->repeats > 1)
        g_string_append_printf(after, " ×%s", format_count(row->repeats).text);
    if (row->call.resumed)
        g_string_append(after, " (resumed)");
    if (row->call.unfinished)
        g_string_append(after, " (unfinished)");
    table_affix(listing->table, before, after->str);
    table_function(listing->table, row->call.function);
}

static void write_row(Listing *listing, const ReplayRow *row) {
    Table *table = listing->table;
    const Call *call = &row->call;
    if (row->thread != listing->thread) {
        listing->thread = row->thread;
        g_autofree char *label = view_thread_label(listing->output, row->thread);
        table_break(table, label);
    }
    char start[G_ASCII_DTOSTR_BUF_SIZE] = "";
    if (table_is_for_people(table))
        snprintf(start, sizeof start, "%.6f", (double)call->start_ns / 1e9);
    listing->folded |= row->repeats > 1;
    table_integer(table, row->thread->process->pid);
    table_integer(table, row->thread->tid);
    table_integer(table, call->depth);
    table_text(table, start);
    table_duration(table, call->start_ns);
    table_duration(table, call->end_ns);
    view_known_time_cell(table, row->is_mark ? -1 : call->total_ns);
    view_known_time_cell(table, row->is_mark ? -1 : call->self_ns);
    write_name(listing, row);
    table_flag(table, row->is_mark);
    table_flag(table, call->resumed);
    table_flag(table, call->unfinished);
    values_write_cells(table, listing->json, call->values, call->function);
}

static bool take_row(const ReplayRow *row, void *data) {
    Listing *listing = data;
    listing->overflowed = listing->rows++ >= listing->limit;
    if (listing->table && !listing->overflowed)
        write_row(listing, row);
    return !listing->overflowed && !ferror(listing->output->stream);
}

/* If every call would be too much to read, sets the limits for an overview of the whole run. */
static bool choose_overview(const Output *output, const ReplaySurvey *survey, ReplayLimits *limits,
                            GError **error) {
    const Pruning *pruning = &output->pruning;
    if (output->format != FORMAT_TEXT || pruning->all || pruning->limit || pruning->depth ||
        no_fold_option)
        return true;
    Listing trial = {.output = output, .limit = READABLE_ROWS};
    if (!replay_read(survey, limits, take_row, &trial, error))
        return false;
    if (trial.overflowed)
        limits->min_time_ns = replay_survey_duration_of_longest(survey, OVERVIEW_CALLS);
    return true;
}

static void write_foot(const Listing *listing, const ReplayLimits *limits) {
    const Output *output = listing->output;
    if (listing->folded || listing->overflowed || limits->min_time_ns)
        view_blank_line(output);
    if (listing->folded)
        view_note(output, "×N folds a run of identical calls. Times in and below it are sums.");
    if (limits->min_time_ns)
        view_note(output,
                  "Hid calls shorter than %s. See more with --min-time, --from and --to, "
                  "--focus or --all.",
                  format_duration(limits->min_time_ns).text);
    if (listing->overflowed)
        view_note(output, "Stopped after %s. See more with --limit N or --all.",
                  view_amount(listing->limit, "row", NULL).text);
}

static bool write_replay(Report *report, GError **error) {
    bool is_csv = report->output.format == FORMAT_CSV;
    const Column columns[] = {
        {.key = "pid"},
        {.key = "tid"},
        {.key = "depth"},
        {.title = "start/s"},
        {.key = "start_ns"},
        {.key = "end_ns"},
        {"total_ns", "total", 0, 0},
        {"self_ns", "self", 0, 1},
        {"name", "function", COLUMN_ELASTIC, 0},
        {.key = "mark"},
        {.key = "resumed"},
        {.key = "unfinished"},
        {.key = is_csv ? "args" : NULL},
        {.key = is_csv ? "result" : NULL},
    };
    const Output *output = &report->output;
    ReplayLimits limits = {.depth = output->pruning.depth,
                           .min_time_ns = view_min_time_ns(report),
                           .fold = output->format == FORMAT_TEXT && !no_fold_option};
    g_autoptr(ReplaySurvey) survey = replay_survey_new(report, error);
    if (!survey || !choose_overview(output, survey, &limits, error))
        return false;

    Json *json = view_begin(report);
    Listing listing = {.output = output,
                       .json = json,
                       .table = table_begin(output, json, "calls", columns, G_N_ELEMENTS(columns)),
                       .limit = output_row_limit(output, READABLE_ROWS)};
    bool read = replay_read(survey, &limits, take_row, &listing, error);
    table_end(listing.table);
    write_foot(&listing, &limits);
    view_end(report, json);
    return read;
}

const Writer replay_view = {
    .name = "replay",
    .summary = "The calls in time order",
    .flags = WRITER_NEEDS_TRACE | WRITER_SETS_IDLE_ASIDE,
    .options = options,
    .write = write_replay,
};
