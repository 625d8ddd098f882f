/* One self-contained page: the files in page/, around the report as JSON. */
#include "base/units.h"
#include "output/diff/phrases.h"
#include "output/exports/difference.h"
#include "output/exports/exports.h"
#include "output/exports/labels.h"
#include "output/exports/page.h"
#include "output/json.h"
#include "output/source_file.h"
#include "output/text.h"
#include "output/views/view.h"
#include "profile/line_costs.h"

enum { MAX_THREADS = 32 }; /* each costs a pass over its events, and a tree in the page */

typedef struct {
    const Output *output;
    Json *json;
    Labels *labels;
} Page;

static void write_text(const Page *page, const char *key, const char *text) {
    g_autofree char *safe = text_safe(text);
    json_string(page->json, key, safe);
}

static Page begin_page(const Output *output, const Profile *profile, const char *title) {
    fputs((const char *)page_before_data, output->stream);
    Page page = {output, json_new(output->stream, true), labels_new(output, profile)};
    json_begin_object(page.json, NULL);
    write_text(&page, "title", title);
    return page;
}

static void write_functions(const Page *page) {
    static const char *const kinds[] = {[FUNCTION_TRACED] = "traced",
                                        [FUNCTION_SAMPLED] = "sampled",
                                        [FUNCTION_LABEL] = "region",
                                        [FUNCTION_UNKNOWN] = "unknown"};
    const GPtrArray *labels = labels_all(page->labels);
    json_begin_array(page->json, "functions");
    for (guint id = 0; id < labels->len; id++) {
        const Label *label = labels->pdata[id];
        json_begin_object(page->json, NULL);
        json_string(page->json, "short", label->text);
        json_string(page->json, "unscoped", label->unscoped);
        json_string(page->json, "kind", kinds[label->function->kind]);
        if (label->function->calls_are_partial)
            json_bool(page->json, "partial", true);
        write_text(page, "name", label->function->name);
        write_text(page, "module", label->function->module->name);
        write_text(page, "file", label->function->file);
        json_integer(page->json, "line", label->function->line);
        json_end_object(page->json);
    }
    json_end_array(page->json);
}

static void end_page(Page *page, const GPtrArray *warnings) {
    write_functions(page);
    json_begin_array(page->json, "warnings");
    for (guint i = 0; i < warnings->len; i++)
        write_text(page, NULL, warnings->pdata[i]);
    json_end_array(page->json);
    json_end_object(page->json);
    json_free(page->json);
    labels_free(page->labels);
    fputs((const char *)page_after_data, page->output->stream);
}

/* page/model.js reads the rows. `changes` may be NULL. */
static void write_tree(const Page *page, const char *label, const Profile *profile,
                       const PathChange *changes) {
    Json *json = page->json;
    json_begin_object(json, NULL);
    json_string(json, "label", label);
    json_begin_array(json, "nodes");
    for (uint32_t index = 1; index < profile->nodes->len; index++) {
        const Node *node = profile_node(profile, index);
        json_begin_array(json, NULL);
        json_integer(json, NULL, node->parent);
        json_integer(json, NULL, labels_get(page->labels, node->function)->id);
        json_integer(json, NULL, node->calls);
        json_integer(json, NULL, node->self_ns);
        json_integer(json, NULL, node->recursive);
        if (changes) {
            json_integer(json, NULL, changes[index].ns);
            json_real(json, NULL, changes[index].colour);
        }
        json_end_array(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static int by_falling_time(const void *a, const void *b) {
    int64_t first = (*(ThreadInfo *const *)a)->total_ns;
    int64_t second = (*(ThreadInfo *const *)b)->total_ns;
    return (first < second) - (first > second);
}

static bool write_thread_trees(const Page *page, Report *report, GError **error) {
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    for (guint i = 0; i < report->profile->threads->len; i++) {
        ThreadInfo *thread = report->profile->threads->pdata[i];
        if (thread->total_ns > 0)
            g_ptr_array_add(threads, thread);
    }
    if (threads->len < 2 || !report->profiler)
        return true;
    g_ptr_array_sort(threads, by_falling_time);
    if (threads->len > MAX_THREADS)
        g_ptr_array_add(report->profile->warnings,
                        g_strdup_printf("the page sums all %u threads, but its selector has only "
                                        "the %d costliest; --thread chooses others.",
                                        threads->len, MAX_THREADS));

    for (guint i = 0; i < MIN(threads->len, MAX_THREADS); i++) {
        const ThreadInfo *thread = threads->pdata[i];
        Selection selection = *report->selection;
        selection.thread_key = thread->key;
        g_autoptr(Profile) profile = profiler_profile(report->profiler, &selection, error);
        if (!profile)
            return false;
        g_autofree char *name = label_of_thread(thread);
        g_autofree char *label =
            g_strdup_printf("%s, %s", name, format_duration(thread->total_ns).text);
        write_tree(page, label, profile, NULL);
    }
    return true;
}

static void write_facts(const Page *page, const Report *report) {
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
    json_string(json, "Calls", format_count(view_call_count(profile)).text);
    json_string(json, "Functions", format_count(profile->functions->len).text);
    if (view_thread_count(profile) > 1)
        json_string(json, "Threads", format_count(view_thread_count(profile)).text);
    if (*run->filters)
        write_text(page, "Recorded with", run->filters);
    g_autofree char *selection = view_selection_text(report->selection);
    if (*selection)
        write_text(page, "Selected with", selection);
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

/* What the trees do not tell about a function's self time. */
static void write_remarks(const Page *page, const Profile *profile) {
    json_begin_array(page->json, "remarks");
    for (guint i = 0; i < profile->functions->len; i++) {
        const FunctionCost *cost = &g_array_index(profile->functions, FunctionCost, i);
        bool uncertain = view_is_uncertain(profile, cost->function, cost->self_ns, cost->calls);
        if (!uncertain && !cost->blocked_ns && !cost->preempted_ns)
            continue;
        json_begin_object(page->json, NULL);
        json_integer(page->json, "function", labels_get(page->labels, cost->function)->id);
        json_bool(page->json, "uncertain", uncertain);
        json_integer(page->json, "blocked", cost->blocked_ns);
        json_integer(page->json, "preempted", cost->preempted_ns);
        json_end_object(page->json);
    }
    json_end_array(page->json);
}

/* `sources` keeps each file, or NULL if it cannot be read. One that has changed would mislead. */
static const char *source_text(GHashTable *sources, const LineCost *cost) {
    if (!g_hash_table_contains(sources, cost->file))
        g_hash_table_insert(sources, (void *)cost->file,
                            source_file_read(cost->file, cost->function->module, NULL));
    const SourceFile *source = g_hash_table_lookup(sources, cost->file);
    return source && !source->is_newer ? source_file_line(source, cost->line) : "";
}

static void write_lines(const Page *page, const Report *report) {
    g_autoptr(GArray) costs = profile_line_costs(report->profile, report->symbols);
    g_autoptr(GHashTable) sources =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)source_file_free);
    json_begin_array(page->json, "lines");
    for (guint i = 0; i < costs->len; i++) {
        const LineCost *cost = &g_array_index(costs, LineCost, i);
        if (!cost->line)
            continue;
        json_begin_object(page->json, NULL);
        json_integer(page->json, "function", labels_get(page->labels, cost->function)->id);
        write_text(page, "file", cost->file);
        json_integer(page->json, "line", cost->line);
        json_integer(page->json, "ns", cost->self_ns + cost->call_ns);
        json_integer(page->json, "samples", cost->samples + cost->call_samples);
        write_text(page, "text", source_text(sources, cost));
        json_end_object(page->json);
    }
    json_end_array(page->json);
}

static bool write_html(Report *report, GError **error) {
    const Profile *profile = report->profile;
    Page page = begin_page(&report->output, profile, profile->run.command);
    write_facts(&page, report);
    json_begin_array(page.json, "trees");
    write_tree(&page, "All threads", profile, NULL);
    bool written = write_thread_trees(&page, report, error);
    json_end_array(page.json);
    write_remarks(&page, profile);
    write_lines(&page, report);
    end_page(&page, profile->warnings);
    return written;
}

static void write_verdicts(const Page *page, const Comparison *comparison) {
    Json *json = page->json;
    g_autofree char *summary = phrase_verdict(comparison);
    g_autofree char *method = phrase_method(comparison);
    json_begin_object(json, "comparison");
    json_string(json, "verdict", verdict_name(comparison->verdict));
    write_text(page, "summary", summary);
    write_text(page, "method", method);
    json_begin_array(json, "functions");
    for (guint i = 0; i < comparison->changes->len; i++) {
        const Change *change = &g_array_index(comparison->changes, Change, i);
        g_autofree char *corrected = phrase_corrected(change);
        g_autofree char *description = phrase_change(change);
        json_begin_object(json, NULL);
        json_integer(json, "function", labels_get(page->labels, change->function)->id);
        json_string(json, "verdict", verdict_name(change->verdict));
        json_integer(json, "base", change->ns[BASE]);
        json_integer(json, "head", change->ns[HEAD]);
        json_real(json, "change", change->change_ns.estimate);
        write_text(page, "measured", phrase_measured(change).text);
        write_text(page, "corrected", corrected);
        write_text(page, "description", description);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

void html_write_comparison(const Output *output, const Comparison *comparison) {
    g_autoptr(Difference) head = difference_new(comparison, HEAD);
    g_autoptr(Difference) base = difference_new(comparison, BASE);
    const char *command = comparison->profiles[HEAD]->run.command;
    Page page = begin_page(output, head->tree, *command ? command : "comparison");

    json_begin_object(page.json, "facts");
    const Change *total = &comparison->total;
    json_string(page.json, "Base", format_duration(total->ns[BASE]).text);
    json_string(page.json, "Head", format_duration(total->ns[HEAD]).text);
    json_string(page.json, "Change", phrase_measured(total).text);
    json_end_object(page.json);

    json_begin_array(page.json, "trees");
    write_tree(&page, "Times of the head", head->tree, head->changes);
    write_tree(&page, "Times of the base", base->tree, base->changes);
    json_end_array(page.json);
    write_verdicts(&page, comparison);
    end_page(&page, comparison->warnings);
}

const Writer html_export = {
    .name = "html",
    .summary = "one offline page: flame graph, functions, callers and tree",
    .flags = WRITER_NEEDS_LOCATIONS,
    .options = source_file_options,
    .write = write_html,
};
