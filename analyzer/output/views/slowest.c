/* How long the calls of a function take, and what the slowest of them were doing. */
#include <errno.h>
#include <inttypes.h>

#include "base/error.h"
#include "base/units.h"
#include "output/value_forms.h"
#include "output/views/lock_phrases.h"
#include "output/views/slow_calls.h"
#include "output/views/slow_path.h"
#include "output/views/view.h"

enum {
    READABLE_CALLS = 5,
    LISTED_CALLS = 100, /* for programs, which cannot be given every call either */
    READABLE_BARS = 8,
    BAR_WIDTH = 40,
    EVENTS_WORTH_READING_AGAIN = 200000,
};

typedef struct {
    const Report *report;
    const SlowCalls *calls;
    const Profile *median; /* the tree of a median call; NULL if there is only one call */
} Findings;

static bool was_dropped(const Report *report) {
    g_autoptr(GPtrArray) functions =
        profile_find_functions(report->profile, report->argument, NULL);
    for (guint i = 0; functions && i < functions->len; i++)
        if (((const Function *)functions->pdata[i])->calls_are_partial)
            return true;
    return false;
}

static void write_quantiles(const Report *report, Json *json, const Histogram *histogram) {
    static const struct {
        const char *key, *label;
        double fraction;
    } quantiles[] = {{"min_ns", "min", 0},
                     {"median_ns", "median", 0.5},
                     {"p90_ns", "p90", 0.9},
                     {"p99_ns", "p99", 0.99},
                     {"max_ns", "max", 1}};
    g_autoptr(GString) line = g_string_new(NULL);
    json_integer(json, "count", (int64_t)histogram->count);
    for (size_t i = 0; i < G_N_ELEMENTS(quantiles); i++) {
        int64_t ns = histogram_quantile(histogram, quantiles[i].fraction);
        json_integer(json, quantiles[i].key, ns);
        g_string_append_printf(line, "%s%s %s", i ? ", " : "", quantiles[i].label,
                               format_duration(ns).text);
    }
    if (json)
        return;
    text_line(&report->output, STYLE_BOLD, "%s: %s", report->argument,
              view_amount(histogram->count, "call", NULL).text);
    if (was_dropped(report))
        text_paragraph(&report->output, STYLE_RED,
                       "These are only the calls before --overhead dropped it. A function of "
                       "--args or --record-focus is never dropped.");
    text_paragraph(&report->output, STYLE_PLAIN, "%s", line->str);
    view_blank_line(&report->output);
}

static void write_histogram(const Output *output, Json *json, const Histogram *histogram) {
    static const Column columns[] = {{"from_ns", "from", 0, 0},
                                     {"to_ns", "below", 0, 0},
                                     {"calls", "calls", 0, 0},
                                     {NULL, "", COLUMN_ELASTIC, 0}};
    unsigned first = histogram_octave_of(histogram->min_ns),
             last = histogram_octave_of(histogram->max_ns);
    unsigned octaves = json || output->pruning.all ? 1 : (last - first) / READABLE_BARS + 1;
    uint64_t counts[HISTOGRAM_OCTAVES] = {0}, most = 1;
    for (unsigned octave = first; octave <= last; octave++) {
        uint64_t *count = &counts[(octave - first) / octaves];
        *count += histogram_octave_count(histogram, octave);
        most = MAX(most, *count);
    }
    Table *table = table_begin(output, json, "histogram", columns, G_N_ELEMENTS(columns));
    for (unsigned octave = first; octave <= last; octave += octaves) {
        uint64_t count = counts[(octave - first) / octaves];
        g_autofree char *bar = g_strnfill((count * BAR_WIDTH + most - 1) / most, '#');
        table_duration(table, (int64_t)histogram_octave_start(octave));
        table_duration(table, (int64_t)histogram_octave_start(MIN(octave + octaves, last + 1)));
        table_count(table, count);
        table_text(table, bar);
    }
    table_end(table);
}

/* ---- One call ---- */

static void append_word(GString *command, const char *option, const char *word) {
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+./:,@%";
    bool is_plain = *word && !word[strspn(word, plain)];
    g_autofree char *quoted = is_plain ? g_strdup(word) : g_shell_quote(word);
    g_string_append_printf(command, "%s%s", option, quoted);
}

static void append_words(GString *command, const char *option, const char *const *words) {
    for (; words && *words; words++)
        append_word(command, option, *words);
}

/* It keeps the options that change a call's rows or times. --focus would look for its callers. */
static char *replay_command(const Report *report, const SlowCall *slow) {
    const Selection *selection = report->selection;
    GString *command = g_string_new(NULL);
    append_word(command, "", program_invocation_name);
    for (const char *const *path = sources_paths(report->sources); *path; path++)
        append_word(command, **path == '-' ? " ./" : " ", *path);
    g_autofree char *id = call_id_text(slow->id);
    g_string_append_printf(command, " --replay --thread %u --call %s", slow->thread->tid, id);
    append_words(command, " --hide ", (const char *const *)selection->hide);
    append_words(command, " --module ", (const char *const *)selection->modules);
    append_words(command, " --symbols ", symbols_directories(report->symbols));
    if (selection->to_ns && slow->call.unfinished)
        g_string_append_printf(command, " --to %" PRId64 "ns", selection->to_ns);
    g_string_append(command, selection->fold_recursion ? " --fold-recursion" : "");
    g_string_append(command, selection->cpu_clock ? " --clock cpu" : "");
    g_string_append(command, selection->raw ? " --raw" : "");
    return g_string_free(command, FALSE);
}

/* The slowest calls of a recursion lie in one another, and each may span most of the trace. Returns
 * the rank of the call that stands for such a one, or 0. */
static guint covering_rank(const Findings *findings, guint index) {
    SlowCall *const *slowest = (SlowCall **)findings->calls->slowest->pdata;
    if (slowest[index]->events <= EVENTS_WORTH_READING_AGAIN)
        return 0;
    for (guint i = 0; i < index; i++)
        if (call_id_contains(slowest[i]->id, slowest[index]->id))
            return i + 1;
    return 0;
}

static bool is_median(const Findings *findings, const SlowCall *slow) {
    return call_id_compare(slow->id, findings->calls->median.id) == 0;
}

/* NULL if another call stands for it. */
static Profile *tree_of(const Findings *findings, guint index) {
    const Report *report = findings->report;
    const SlowCall *slow = findings->calls->slowest->pdata[index];
    if (covering_rank(findings, index))
        return NULL;
    return slow_call_tree(report, slow->id, slow->call.total_ns);
}

/* What is known of a call apart from its callees: a line each, after `indent`. The counterpart for
 * programs is write_details_json(). */
static void write_details_text(const Report *report, const SlowCall *slow, const char *indent) {
    const Output *output = &report->output;
    const Call *call = &slow->call;
    g_autofree char *values = values_text(call->values, call->function, !call->unfinished);
    if (*values && *indent)
        text_line(output, STYLE_PLAIN, "%s%s", indent, values);
    else if (*values)
        text_paragraph(output, STYLE_PLAIN, "%s%s", call->function->qualified_name, values);
    const char *remark = report->selection->cpu_clock ? ", which these times leave out" : "";
    if (slow->blocked_ns && slow->preempted_ns)
        text_line(output, STYLE_PLAIN, "%sBlocked for %s, pre-empted for %s%s", indent,
                  format_duration(slow->blocked_ns).text, format_duration(slow->preempted_ns).text,
                  remark);
    else if (slow->blocked_ns || slow->preempted_ns)
        text_line(output, STYLE_PLAIN, "%s%s for %s%s", indent,
                  slow->blocked_ns ? "Blocked" : "Pre-empted",
                  format_duration(slow->blocked_ns + slow->preempted_ns).text, remark);
    call_waits_write_text(report, slow->thread, &slow->call, *indent ? 1 : 3, *indent);
}

static void write_title(const Findings *findings, guint index) {
    const Output *output = &findings->report->output;
    const SlowCall *slow = findings->calls->slowest->pdata[index];
    const Call *call = &slow->call;
    int64_t median_ns = histogram_quantile(findings->calls->durations, 0.5);
    g_autofree char *ratio =
        median_ns && call->total_ns >= 2 * median_ns
            ? g_strdup_printf(", %s× the median,",
                              format_count((call->total_ns + median_ns / 2) / median_ns).text)
            : g_strdup("");
    text_paragraph(output, STYLE_BOLD, "%u. %s%s%s at %.6f s in thread %u (%s)", index + 1,
                   format_duration(call->total_ns).text, call->unfinished ? " (unfinished)" : "",
                   ratio, (double)call->start_ns / 1e9, slow->thread->tid, slow->thread->name);
}

static void write_in_full(const Findings *findings, guint index, const Profile *tree) {
    const Output *output = &findings->report->output;
    const SlowCall *slow = findings->calls->slowest->pdata[index];
    g_autofree char *stack =
        view_stack_text(output, (const Function **)slow->stack->pdata, slow->stack->len);
    text_paragraph(output, STYLE_PLAIN, "%s%s", slow->call.depth >= slow->stack->len ? "… > " : "",
                   stack);
    write_details_text(findings->report, slow, "");
    slow_path_write_text(output, tree, is_median(findings, slow) ? NULL : findings->median);
    g_autofree char *command = replay_command(findings->report, slow);
    g_autofree char *safe = text_safe(command);
    fprintf(output->stream, "Replay it: %s\n", safe); /* in one piece, to be copied */
}

static void write_in_brief(const Findings *findings, guint index, const Profile *tree) {
    const Output *output = &findings->report->output;
    const SlowCall *slow = findings->calls->slowest->pdata[index];
    g_autofree char *id = call_id_text(slow->id);
    g_autofree char *summary =
        tree ? slow_path_summary(output, tree)
             : g_strdup_printf("A part of call %u", covering_rank(findings, index));
    text_item(output, "%s (--call %s)", summary, id);
    write_details_text(findings->report, slow, "  ");
}

static void write_calls_text(const Findings *findings) {
    const Report *report = findings->report;
    const Output *output = &report->output;
    bool all_in_full = output->pruning.limit || output->pruning.all;
    for (guint i = 0; i < findings->calls->slowest->len; i++) {
        g_autoptr(Profile) tree = tree_of(findings, i);
        if (i <= 1 || all_in_full)
            view_blank_line(output);
        write_title(findings, i);
        if (tree && (i == 0 || all_in_full))
            write_in_full(findings, i, tree);
        else
            write_in_brief(findings, i, tree);
    }
    view_blank_line(output);
    view_note(output, "%s%s%s",
              findings->calls->durations->count > 1
                  ? "\"in median\" is the same path in a call of median length. "
                  : "",
              "--limit N explains N calls in full.",
              view_knows_waits(report->profile)
                  ? ""
                  : " To tell waiting from running, record with --switches.");
}

/* ---- For programs ---- */

static void write_callees(const Output *output, Json *json, const GArray *callees) {
    static const Column columns[] = {{.key = "name"}, {.key = "calls"}, {.key = "total_ns"}};
    Table *table = table_begin(output, json, "callees", columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < callees->len; i++) {
        const Callee *callee = &g_array_index(callees, Callee, i);
        table_function(table, callee->function);
        table_count(table, callee->calls);
        table_duration(table, callee->total_ns);
    }
    table_end(table);
}

/* Adds members to the call's object. */
static void write_details_json(const Findings *findings, Json *json, guint index) {
    const Output *output = &findings->report->output;
    const SlowCall *slow = findings->calls->slowest->pdata[index];
    g_autoptr(Profile) tree = tree_of(findings, index);
    g_autofree char *command = replay_command(findings->report, slow);
    write_callees(output, json, slow->callees);
    if (tree)
        slow_path_write_json(output, json, tree,
                             is_median(findings, slow) ? tree : findings->median);
    else
        json_string(json, "path", NULL);
    call_waits_write_json(findings->report, slow->thread, &slow->call, json);
    json_string(json, "replay", command);
}

static void write_call_rows(const Findings *findings, Json *json) {
    const Report *report = findings->report;
    const Column columns[] = {
        {.key = "name"},
        {.key = "pid"},
        {.key = "tid"},
        {.key = "start_ns"},
        {.key = "total_ns"},
        {.key = "self_ns"},
        {.key = "blocked_ns"},
        {.key = "preempted_ns"},
        {.key = "stack"},
        {.key = "unfinished"},
        {.key = "end_ns"},
        {.key = "call"},
        {.key = json ? NULL : "args"},
        {.key = json ? NULL : "result"},
    };
    bool knows_waits = view_knows_waits(report->profile);
    Table *table = table_begin(&report->output, json, "calls", columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < findings->calls->slowest->len; i++) {
        const SlowCall *slow = findings->calls->slowest->pdata[i];
        g_autofree char *id = call_id_text(slow->id);
        table_function(table, slow->call.function);
        table_integer(table, slow->thread->process->pid);
        table_integer(table, slow->thread->tid);
        table_duration(table, slow->call.start_ns);
        table_duration(table, slow->call.total_ns);
        table_duration(table, slow->call.self_ns);
        view_known_time_cell(table, knows_waits ? slow->blocked_ns : -1);
        view_known_time_cell(table, knows_waits ? slow->preempted_ns : -1);
        table_stack(table, (const Function **)slow->stack->pdata, slow->stack->len);
        if (json) /* the row's object is still open */
            write_details_json(findings, json, i);
        table_flag(table, slow->call.unfinished);
        table_duration(table, slow->call.end_ns);
        table_text(table, id);
        values_write_cells(table, json, slow->call.values, slow->call.function);
    }
    table_end(table);
}

static void write_results(const Report *report, const SlowCalls *calls) {
    const Output *output = &report->output;
    g_autoptr(Profile) median = NULL;
    Json *json = view_begin(report);
    if (output->format != FORMAT_CSV) {
        write_quantiles(report, json, calls->durations);
        write_histogram(output, json, calls->durations);
        if (calls->durations->count > 1)
            median = slow_call_tree(report, calls->median.id, calls->median.total_ns);
    }
    Findings findings = {report, calls, median};
    if (output->format == FORMAT_TEXT)
        write_calls_text(&findings);
    else
        write_call_rows(&findings, json);
    view_end(report, json);
}

static bool write_slowest(Report *report, GError **error) {
    const Output *output = &report->output;
    size_t usual = output->format == FORMAT_TEXT ? READABLE_CALLS : LISTED_CALLS;
    g_autoptr(SlowCalls) calls =
        slow_calls_find(report, output->pruning.limit ? output->pruning.limit : usual, error);
    if (!calls)
        return false;
    if (calls->durations->count == 0 && output->part)
        return true; /* a forked child that only inherited the frame */
    if (calls->durations->count == 0)
        return fail(error,
                    "no call of '%s' starts in the selection: it is known only from samples, "
                    "or was already running",
                    report->argument);
    write_results(report, calls);
    return true;
}

const Writer slowest_view = {
    .name = "slowest",
    .summary = "A function's latency and its slowest calls",
    .flags = WRITER_NEEDS_ARGUMENT | WRITER_NEEDS_TRACE,
    .write = write_slowest,
};
