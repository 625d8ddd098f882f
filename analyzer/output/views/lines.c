/* --lines FUNCTION: a function's source, with the sampled time of each line. */
#include "symbols/lines.h"
#include "base/error.h"
#include "base/units.h"
#include "output/source_file.h"
#include "output/views/view.h"
#include "profile/line_costs.h"

enum {
    READABLE_FUNCTIONS = 3,
    CONTEXT_LINES = 2,
    LONGEST_GAP = 12, /* lines without samples that are still shown between two that have some */
    READABLE_FOREIGN_LINES = 10,
};

/* One function and its part of the profile's LineCosts. */
typedef struct {
    const Function *function;
    const LineCost *costs;
    size_t count;
    int64_t self_ns;
    int64_t whole_ns; /* with its calls, and with inlined code counted once */
    uint64_t samples; /* likewise */
    bool has_lines;
} Subject;

typedef struct {
    Report *report;
    GHashTable *sources; /* file to SourceFile, or to NULL if it cannot be read */
    Table *table;
    size_t margin; /* the indentation that text leaves out */
} Listing;

static void add_warning(Report *report, char *warning) {
    g_ptr_array_add(report->profile->warnings, warning);
}

/* ---- Subjects ---- */

static void add_cost(Subject *subject, const LineCost *cost) {
    if (subject->count++ == 0)
        subject->costs = cost;
    subject->self_ns += cost->self_ns;
    subject->whole_ns += cost->self_ns - cost->inlined_ns + cost->call_ns;
    subject->samples += cost->samples - cost->inlined_samples + cost->call_samples;
    subject->has_lines |= cost->line != 0;
}

static int by_falling_time(const void *left, const void *right) {
    const Subject *a = left, *b = right;
    return (a->whole_ns < b->whole_ns) - (a->whole_ns > b->whole_ns);
}

static GArray *collect_subjects(const GPtrArray *functions, const GArray *costs) {
    GArray *subjects = g_array_new(FALSE, TRUE, sizeof(Subject));
    g_array_set_size(subjects, functions->len);
    g_autoptr(GHashTable) by_function = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < functions->len; i++) {
        Subject *subject = &g_array_index(subjects, Subject, i);
        subject->function = functions->pdata[i];
        g_hash_table_insert(by_function, functions->pdata[i], subject);
    }
    for (size_t i = 0; i < costs->len; i++) {
        const LineCost *cost = &g_array_index(costs, LineCost, i);
        Subject *subject = g_hash_table_lookup(by_function, cost->function);
        if (subject)
            add_cost(subject, cost);
    }
    g_array_sort(subjects, by_falling_time);
    return subjects;
}

static bool lacks_debug_info(const Subject *subject) {
    return !subject->has_lines && !subject->function->line;
}

static char *explain_no_lines(const Report *report, const Function *function) {
    g_autofree char *cause = lines_explain_missing(function->module);
    return g_strdup_printf("%s has no source lines: %s",
                           text_function_name(&report->output, function), cause);
}

static void warn_of_doubts(Report *report, const Subject *subject) {
    if (lacks_debug_info(subject))
        add_warning(report, explain_no_lines(report, subject->function));
    else if (subject->samples < LINES_ENOUGH_SAMPLES)
        add_warning(report,
                    g_strdup_printf("%s has %s, too few to compare its lines. Run the program for "
                                    "longer, or raise FTRACE_SAMPLE. Only CPU time is sampled.",
                                    text_function_name(&report->output, subject->function),
                                    view_amount(subject->samples, "sample", NULL).text));
}

static const SourceFile *source_of(Listing *listing, const char *file, const Module *module) {
    SourceFile *source = NULL;
    if (!*file || g_hash_table_lookup_extended(listing->sources, file, NULL, (void **)&source))
        return source;
    g_autoptr(GError) error = NULL;
    source = source_file_read(file, module, &error);
    if (!source)
        add_warning(listing->report, g_strdup(error->message));
    else if (source->is_newer)
        add_warning(listing->report,
                    g_strdup_printf("The source file %s is newer than %s, so its lines may have "
                                    "moved. Rebuild and record again.",
                                    source->path, module->name));
    g_hash_table_insert(listing->sources, (void *)file, source);
    return source;
}

/* ---- Rows ---- */

static Table *begin_table(const Output *output, Json *json) {
    static const Column columns[] = {
        {.key = "function"},
        {.key = "file"},
        {.title = "share"},
        {"self_ns", "self", .drop_order = 0},
        {"call_ns", "in calls", .drop_order = 0},
        {.title = "samples", .drop_order = 1},
        {.key = "samples"},
        {.key = "call_samples"},
        {"line", "line", .drop_order = 0},
        {"source", "source", COLUMN_ELASTIC | COLUMN_CUT_END, .drop_order = 0},
    };
    return table_begin(output, json, "lines", columns, G_N_ELEMENTS(columns));
}

static void time_cell(Table *table, int64_t ns) {
    if (ns == 0 && table_is_for_people(table))
        table_text(table, "");
    else
        table_duration(table, ns);
}

static void write_row(Listing *listing, const Subject *subject, const LineCost *cost) {
    Table *table = listing->table;
    const SourceFile *source = source_of(listing, cost->file, subject->function->module);
    uint64_t samples = cost->samples + cost->call_samples;
    double ns = (double)(cost->self_ns + cost->call_ns), whole_ns = (double)subject->whole_ns;
    Style heat = text_heat(ns, whole_ns);

    table_function(table, subject->function);
    table_text(table, cost->file);
    table_style(table, heat);
    table_text(table, samples ? format_percent(ns, whole_ns).text : "");
    time_cell(table, cost->self_ns);
    time_cell(table, cost->call_ns);
    table_text(table, samples ? format_count(samples).text : "");
    table_count(table, cost->samples);
    table_count(table, cost->call_samples);
    table_style(table, STYLE_DIM);
    table_affix(table, heat == STYLE_RED ? "> " : NULL, NULL);
    table_integer(table, cost->line);
    table_style(table, heat);
    const char *text = cost->line ? source_file_line(source, cost->line) : "(code without a line)";
    table_text(table, text + MIN(strspn(text, " "), listing->margin));
}

/* ---- Text ---- */

/* Writes the lines from `first` up to but not including `end`, as far as the file has them. */
static void write_cold_lines(Listing *listing, const Subject *subject, uint64_t first,
                             uint64_t end) {
    const Function *function = subject->function;
    const SourceFile *source = source_of(listing, function->file, function->module);
    for (uint64_t line = first; source && line < end && line <= source->line_count; line++)
        write_row(listing, subject, &(LineCost){.file = function->file, .line = line});
}

static bool closes_function(const Listing *listing, const SourceFile *source, uint64_t line) {
    const char *text = source_file_line(source, line);
    return strspn(text, " ") == listing->margin && text[listing->margin] == '}';
}

static void write_own_lines(Listing *listing, const Subject *subject) {
    const Function *function = subject->function;
    const SourceFile *source = source_of(listing, function->file, function->module);
    listing->margin = strspn(source_file_line(source, function->line), " ");
    uint64_t next = function->line;
    for (const LineCost *cost = subject->costs; cost < subject->costs + subject->count; cost++) {
        if (!line_cost_is_own(cost))
            continue;
        if (cost->line - next > LONGEST_GAP && !listing->report->output.pruning.all) {
            write_cold_lines(listing, subject, next, next + CONTEXT_LINES);
            table_break(listing->table, "    ...");
            next = cost->line - CONTEXT_LINES;
        }
        write_cold_lines(listing, subject, next, cost->line);
        write_row(listing, subject, cost);
        next = cost->line + UINT64_C(1);
    }
    uint64_t end = next;
    while (end < next + CONTEXT_LINES && !closes_function(listing, source, end - 1))
        end++;
    write_cold_lines(listing, subject, next, end);
}

static int by_falling_self_time(const void *left, const void *right) {
    const LineCost *a = left, *b = right;
    return (a->self_ns < b->self_ns) - (a->self_ns > b->self_ns);
}

/* Returns how many it left out. */
static size_t write_foreign_lines(Listing *listing, const Subject *subject) {
    g_autoptr(GArray) foreign = g_array_new(FALSE, FALSE, sizeof(LineCost));
    for (size_t i = 0; i < subject->count; i++)
        if (!line_cost_is_own(&subject->costs[i]))
            g_array_append_val(foreign, subject->costs[i]);
    g_array_sort(foreign, by_falling_self_time);

    size_t shown =
        MIN(foreign->len, output_row_limit(&listing->report->output, READABLE_FOREIGN_LINES));
    const LineCost *costs = (const LineCost *)foreign->data;
    listing->margin = SIZE_MAX;
    for (size_t i = 0; i < shown; i++) {
        if (i == 0 || !g_str_equal(costs[i].file, costs[i - 1].file)) {
            g_autofree char *title = g_strdup_printf(
                "%s %s", costs[i].inlined_samples ? "inlined above, from" : "from", costs[i].file);
            table_break(listing->table, costs[i].line ? title : "");
        }
        write_row(listing, subject, &costs[i]);
    }
    return foreign->len - shown;
}

static void write_listing(Listing *listing, const Subject *subject) {
    const Output *output = &listing->report->output;
    const Function *function = subject->function;
    text_line(output, STYLE_BOLD, "%s  %s:%u", text_function_name(output, function), function->file,
              function->line);
    text_line(output, STYLE_PLAIN, "%s of CPU time in %s, %s of it self time",
              format_duration(subject->whole_ns).text,
              view_amount(subject->samples, "sample", NULL).text,
              format_duration(subject->self_ns).text);
    view_blank_line(output);
    listing->table = begin_table(output, NULL);
    write_own_lines(listing, subject);
    size_t hidden = write_foreign_lines(listing, subject);
    table_end(listing->table);
    if (hidden > 0)
        view_note(output, "Hid %s from other functions. See more with --limit N or --all.",
                  view_amount(hidden, "cooler line", NULL).text);
}

static void write_text(Listing *listing, const GArray *subjects) {
    const Output *output = &listing->report->output;
    size_t shown = 0, limit = output->pruning.all ? SIZE_MAX : READABLE_FUNCTIONS;
    for (size_t i = 0; i < MIN(subjects->len, limit); i++) {
        const Subject *subject = &g_array_index(subjects, Subject, i);
        if (i == 0 || subject->samples > 0)
            warn_of_doubts(listing->report, subject);
        if (!subject->has_lines)
            continue;
        if (shown++ > 0)
            view_blank_line(output);
        write_listing(listing, subject);
    }
    if (shown > 0 && shown < subjects->len) {
        view_blank_line(output);
        view_note(output,
                  "%s with fewer samples or none also matched; --all shows any with samples.",
                  view_amount(subjects->len - shown, "function", NULL).text);
    }
}

static void write_data(Listing *listing, Json *json, const GArray *subjects) {
    listing->table = begin_table(&listing->report->output, json);
    for (size_t i = 0; i < subjects->len; i++) {
        const Subject *subject = &g_array_index(subjects, Subject, i);
        if (i == 0 || (i < READABLE_FUNCTIONS && subject->samples > 0))
            warn_of_doubts(listing->report, subject);
        for (size_t row = 0; row < subject->count; row++)
            write_row(listing, subject, &subject->costs[row]);
    }
    table_end(listing->table);
}

static bool write_lines(Report *report, GError **error) {
    const Profile *profile = report->profile;
    if (!report->profiler)
        return fail(error, "--lines does not read a saved profile. Give it the trace.");
    if (!profile->run.sample_source)
        return fail(error, "--lines needs samples, and this run was recorded without sampling. "
                           "Record it with FTRACE_SAMPLE=1000, or with --run --sample 1000.");
    g_autoptr(GPtrArray) functions = profile_find_functions(profile, report->argument, error);
    if (!functions)
        return false;
    symbols_locate_functions(report->symbols);
    g_autoptr(GArray) costs = profile_line_costs(profile, report->symbols);
    g_autoptr(GArray) subjects = collect_subjects(functions, costs);

    bool any_debug_info = false;
    for (size_t i = 0; i < subjects->len; i++)
        any_debug_info |= !lacks_debug_info(&g_array_index(subjects, Subject, i));
    if (!any_debug_info) {
        g_autofree char *cause =
            explain_no_lines(report, g_array_index(subjects, Subject, 0).function);
        return fail(error, "%s", cause);
    }

    g_autoptr(GHashTable) sources =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)source_file_free);
    Listing listing = {.report = report, .sources = sources};
    Json *json = view_begin(report);
    if (report->output.format == FORMAT_TEXT)
        write_text(&listing, subjects);
    else
        write_data(&listing, json, subjects);
    view_end(report, json);
    return true;
}

const Writer lines_view = {
    .name = "lines",
    .summary = "Its source, with the time of each line",
    .flags = WRITER_NEEDS_ARGUMENT,
    .options = source_file_options,
    .write = write_lines,
};
