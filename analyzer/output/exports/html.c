/* The page of a run. Each choice of threads is a part with all its own figures, so that the page
 * cannot show one thread's beside another's. */
#include "base/units.h"
#include "output/exports/exports.h"
#include "output/exports/html_locks.h"
#include "output/exports/html_page.h"
#include "output/exports/html_values.h"
#include "output/exports/numbering.h"
#include "output/source_file.h"
#include "output/views/view.h"
#include "profile/line_costs.h"

enum { MAX_THREADS = 32 }; /* each costs a pass over its events, and a tree in the page */

/* The source lines that any part has samples in. Their text is written once. */
typedef struct {
    GArray *costs;       /* the first LineCost of each */
    GHashTable *numbers; /* of "line file" */
} Places;

/* What the parts have in common. */
typedef struct {
    Places places;
    GHashTable *valued; /* the Functions that may have values */
    unsigned count;
} Parts;

static void write_facts(const HtmlPage *page, const Report *report) {
    const Profile *profile = report->profile;
    const RunInfo *run = &profile->run;
    Json *json = page->json;
    json_begin_object(json, "facts");
    json_string(json, "Run", format_duration(run->duration_ns).text);
    json_string(json, report->selection->cpu_clock ? "CPU time" : "Time in functions",
                format_duration(view_whole_ns(profile)).text);
    if (run->overhead_ns > 0)
        json_string(json,
                    report->selection->raw ? "Tracer's cost, included" : "Tracer's cost, removed",
                    format_duration(run->overhead_ns).text);
    g_autofree char *calls = g_strconcat(view_has_partial_calls(profile) ? "\u2265" : "",
                                         format_count(view_call_count(profile)).text, NULL);
    json_string(json, "Calls", calls);
    json_string(json, "Functions", format_count(profile->functions->len).text);
    if (view_thread_count(profile) > 1)
        json_string(json, "Threads", format_count(view_thread_count(profile)).text);
    if (*run->filters)
        html_page_text(page, "Recorded with", run->filters);
    g_autofree char *selection = view_selection_text(report->selection);
    if (*selection)
        html_page_text(page, "Selected with", selection);
    int64_t contention_ns = view_contention_ns(report);
    if (contention_ns)
        json_string(json, "Busy machine: waiting for a CPU, included",
                    format_duration(contention_ns).text);
    if (run->unexplained_ns)
        json_string(json, "Unexplained", format_duration(run->unexplained_ns).text);
    if (run->samples > 0)
        json_string(json, "Samples", format_count(run->samples).text);
    if (run->mode == FT_MODE_SUMMARY)
        json_string(json, "Mode", "summary: times are estimates");
    if (run->mode == FT_MODE_RING)
        json_string(json, "Mode", "ring: the latest calls only");
    json_end_object(json);
}

static void write_uncertain(const HtmlPage *page, const Profile *profile) {
    json_begin_array(page->json, "uncertain");
    for (guint i = 0; i < profile->functions->len; i++) {
        const FunctionCost *cost = &g_array_index(profile->functions, FunctionCost, i);
        if (view_is_uncertain(profile, cost->function, cost->self_ns, cost->calls))
            html_page_function(page, NULL, cost->function);
    }
    json_end_array(page->json);
}

static guint number_place(Places *places, const LineCost *cost) {
    g_autofree char *key = g_strdup_printf("%u %s", cost->line, cost->file);
    unsigned number;
    if (numbering_add(places->numbers, key, &number))
        g_array_append_val(places->costs, *cost);
    return number - 1;
}

/* page/lines.js reads the rows. */
static void write_lines(const HtmlPage *page, const Report *report, Places *places) {
    Json *json = page->json;
    g_autoptr(GArray) costs = profile_line_costs(report->profile, report->symbols);
    json_begin_array(json, "lines");
    for (guint i = 0; i < costs->len; i++) {
        const LineCost *cost = &g_array_index(costs, LineCost, i);
        json_begin_array(json, NULL);
        html_page_function(page, NULL, cost->function);
        json_integer(json, NULL, number_place(places, cost));
        json_integer(json, NULL, line_cost_is_own(cost));
        json_integer(json, NULL, cost->self_ns);
        json_integer(json, NULL, cost->samples);
        json_integer(json, NULL, cost->call_ns);
        json_integer(json, NULL, cost->call_samples);
        json_integer(json, NULL, cost->inlined_ns);
        json_integer(json, NULL, cost->inlined_samples);
        json_end_array(json);
    }
    json_end_array(json);
}

/* `sources` keeps each file, or NULL if it cannot be read. One that has changed would mislead. */
static const char *source_text(GHashTable *sources, const LineCost *cost) {
    if (!g_hash_table_contains(sources, cost->file))
        g_hash_table_insert(sources, (void *)cost->file,
                            source_file_read(cost->file, cost->function->module, NULL));
    const SourceFile *source = g_hash_table_lookup(sources, cost->file);
    return source && !source->is_newer ? source_file_line(source, cost->line) : "";
}

static void write_places(const HtmlPage *page, const Places *places) {
    g_autoptr(GHashTable) sources =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)source_file_free);
    json_integer(page->json, "enoughSamples", LINES_ENOUGH_SAMPLES);
    json_begin_array(page->json, "places");
    for (guint i = 0; i < places->costs->len; i++) {
        const LineCost *cost = &g_array_index(places->costs, LineCost, i);
        json_begin_object(page->json, NULL);
        html_page_text(page, "file", cost->file);
        json_integer(page->json, "line", cost->line);
        html_page_text(page, "text", cost->line ? source_text(sources, cost) : "");
        json_end_object(page->json);
    }
    json_end_array(page->json);
}

/* What the terminal says of idle threads and of waiting that was not recorded, as one line. */
static void write_idleness(const HtmlPage *page, const Report *report) {
    char *text = NULL;
    size_t size = 0;
    Report quoted = *report;
    quoted.output = (Output){.stream = open_memstream(&text, &size)};
    if (!quoted.output.stream)
        g_error("out of memory");
    view_idle_lines(&quoted);
    fclose(quoted.output.stream);
    json_string(page->json, "idleness", g_strstrip(g_strdelimit(text, "\n", ' ')));
    free(text);
}

static void write_part(const HtmlPage *page, const char *key, const char *label,
                       const Report *report, Parts *parts) {
    html_page_begin_part(page, key, label, report->profile, NULL);
    write_facts(page, report);
    write_idleness(page, report);
    write_uncertain(page, report->profile);
    write_lines(page, report, &parts->places);
    g_autoptr(GHashTable) found = html_write_values(page, report, parts->valued);
    /* A thread that waits for a lock looks idle, so no lock is set aside with it. */
    if (!report->profile->idle)
        html_write_locks(page, report);
    json_end_object(page->json);

    /* The first part holds all the others, so they need look only where it found something. */
    if (parts->count++ == 0) {
        g_hash_table_unref(parts->valued);
        parts->valued = g_steal_pointer(&found);
    }
}

static int by_falling_work(const void *left, const void *right) {
    const ThreadInfo *a = *(ThreadInfo *const *)left, *b = *(ThreadInfo *const *)right;
    if (a->idle != b->idle)
        return a->idle ? 1 : -1;
    return (a->total_ns < b->total_ns) - (a->total_ns > b->total_ns);
}

static bool write_threads(const HtmlPage *page, const Report *whole, Parts *parts, GError **error) {
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    for (guint i = 0; i < whole->profile->threads->len; i++) {
        ThreadInfo *thread = whole->profile->threads->pdata[i];
        if (thread->total_ns > 0)
            g_ptr_array_add(threads, thread);
    }
    if (threads->len < 2 || !whole->profiler)
        return true;
    g_ptr_array_sort(threads, by_falling_work);
    if (threads->len > MAX_THREADS)
        g_ptr_array_add(whole->profile->warnings,
                        g_strdup_printf("the page sums all %u threads, but its selector has only "
                                        "the %d costliest; --thread chooses others.",
                                        threads->len, MAX_THREADS));

    for (guint i = 0; i < MIN(threads->len, MAX_THREADS); i++) {
        const ThreadInfo *thread = threads->pdata[i];
        g_autofree char *key = g_strdup_printf("%u", thread->key);
        g_autofree char *name = label_of_thread(thread);
        g_autofree char *label = g_strdup_printf("%s, %s%s", name, thread->idle ? "idle, " : "",
                                                 format_duration(thread->total_ns).text);
        Selection selection = *whole->selection;
        selection.thread_key = thread->key;
        g_autoptr(Profile) profile = profiler_profile(whole->profiler, &selection, error);
        if (!profile)
            return false;
        Report part = *whole;
        part.profile = profile;
        part.selection = &selection;
        write_part(page, key, label, &part, parts);
    }
    return true;
}

static bool write_html(Report *report, GError **error) {
    Profile *profile = report->profile;
    Selection selection = *report->selection;
    selection.without_idle = false;
    g_autoptr(Profile) with_idle = NULL;
    if (profile->idle && !(with_idle = sources_profile(report->sources, &selection, error)))
        return false;
    Report whole = *report;
    whole.selection = &selection;
    whole.profile = with_idle ? with_idle : profile;
    guint known_warnings = whole.profile->warnings->len;

    g_autoptr(GArray) costs = g_array_new(FALSE, FALSE, sizeof(LineCost));
    g_autoptr(GHashTable) numbers = numbering_new();
    Parts parts = {{costs, numbers}, html_functions_with_values(&whole), 0};
    HtmlPage page = html_page_begin(&report->output, whole.profile, profile->run.command);
    json_string(page.json, "usualPart", with_idle ? "working" : "all");
    json_begin_array(page.json, "parts");
    write_part(&page, "all", "All threads", &whole, &parts);
    if (with_idle)
        write_part(&page, "working", "Threads that worked", report, &parts);
    bool written = write_threads(&page, &whole, &parts, error);
    json_end_array(page.json);
    write_places(&page, &parts.places);
    g_hash_table_unref(parts.valued);

    for (guint i = known_warnings; with_idle && i < with_idle->warnings->len; i++)
        g_ptr_array_add(profile->warnings, g_strdup(with_idle->warnings->pdata[i]));
    html_page_end(&page, profile->warnings);
    return written;
}

const Writer html_export = {
    .name = "html",
    .summary = "one offline page: flame graph, functions, callers and tree",
    .flags = WRITER_NEEDS_LOCATIONS | WRITER_SETS_IDLE_ASIDE,
    .options = source_file_options,
    .write = write_html,
};
