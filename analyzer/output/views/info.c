#include <inttypes.h>
#include <math.h>

#include "base/units.h"
#include "output/views/view.h"

enum { LABEL_WIDTH = 16 };

/* Single facts: lines in text, members in JSON, and rows of key and value in CSV. */
typedef struct {
    const Output *output;
    Json *json;
    Table *csv;
} Facts;

/* `literal` is a JSON number or word; without one, programs get `text` too. */
static void add_fact(Facts *facts, const char *key, const char *label, const char *text,
                     const char *literal) {
    if (facts->csv) {
        table_text(facts->csv, key);
        table_text(facts->csv, literal ? literal : text);
    } else if (facts->json && literal) {
        json_number(facts->json, key, literal);
    } else if (facts->json) {
        json_string(facts->json, key, text);
    } else if (*text) {
        g_autofree char *safe = text_safe(text);
        fprintf(facts->output->stream, "%-*s%s\n", LABEL_WIDTH, label, safe);
    }
}

static void add_text(Facts *facts, const char *key, const char *label, const char *text) {
    add_fact(facts, key, label, text, NULL);
}

static void add_number(Facts *facts, const char *key, const char *label, uint64_t number,
                       const char *text) {
    g_autofree char *literal = g_strdup_printf("%" PRIu64, number);
    add_fact(facts, key, label, text, literal);
}

static void add_count(Facts *facts, const char *key, const char *label, uint64_t count) {
    add_number(facts, key, label, count, format_count(count).text);
}

static void add_time(Facts *facts, const char *key, const char *label, int64_t ns) {
    add_number(facts, key, label, MAX(ns, 0), format_duration(ns).text);
}

static void add_real(Facts *facts, const char *key, const char *label, double value,
                     const char *unit) {
    char literal[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(literal, sizeof literal, "%.1f", value);
    g_autofree char *text = g_strconcat(literal, " ", unit, NULL);
    add_fact(facts, key, label, text, isfinite(value) ? literal : "null");
}

static void add_start(Facts *facts, int64_t realtime_ns) {
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_local(realtime_ns / 1000000000);
    g_autofree char *text = start ? g_date_time_format_iso8601(start) : NULL;
    add_text(facts, "started", "Started", text ? text : "");
}

static void add_recording(Facts *facts, const RunInfo *run) {
    add_text(facts, "command", "Command", run->command);
    add_start(facts, run->start_realtime_ns);
    add_time(facts, "duration_ns", "Duration", run->duration_ns);
    add_text(facts, "mode", "Mode", run_mode_name(run->mode));
    add_text(facts, "filters", "Filters", run->filters);
    add_text(facts, "clock", "Clock", run->clock == FT_CLOCK_CYCLES ? "cycles" : "monotonic");
    if (run->time_source) {
        add_text(facts, "time_source", "Times from", view_source_name(run->time_source));
        add_time(facts, "time_period_ns", "Timed every", (int64_t)run->time_period_ns);
    }
    if (run->sample_source) {
        add_text(facts, "sample_source", "Samples from", view_source_name(run->sample_source));
        add_count(facts, "samples", "Samples", run->samples);
        add_real(facts, "sample_hz", "Sample rate", run->sample_hz, "Hz");
    }
    add_count(facts, "format_version", "Format version", run->format_version);
    add_count(facts, "files", "Files", run->trace_count);
    add_number(facts, "file_bytes", "Size", run->file_bytes, format_bytes(run->file_bytes).text);
    add_count(facts, "events", "Events", run->events);
    add_count(facts, "lost_events", "Lost events", run->lost_events);
    add_fact(facts, "damaged", "Damaged", run->damaged ? "yes" : "no",
             run->damaged ? "true" : "false");
}

static void add_patching(Facts *facts, const Profile *profile) {
    uint64_t patched = 0, left = 0;
    for (guint i = 0; i < profile->patched.modules->len; i++) {
        patched += patched_module_at(&profile->patched, i)->outcome.patched;
        left += patched_module_left(patched_module_at(&profile->patched, i));
    }
    bool is_shown = profile->patched.modules->len > 0;
    add_text(facts, "patch", "FTRACE_PATCH", profile->run.patch);
    add_number(facts, "patched_functions", "Patched", patched,
               is_shown ? view_amount(patched, "function", NULL).text : "");
    add_number(facts, "unpatched_functions", "Left alone", left,
               is_shown ? view_amount(left, "function", NULL).text : "");
}

static void add_libcalls(Facts *facts, const RunInfo *run) {
    g_autofree char *text =
        g_strconcat("from ", view_amount(run->libcall_modules, "module", NULL).text, NULL);
    add_number(facts, "libcall_modules", "Library calls", run->libcall_modules,
               run->libcall_modules ? text : "");
    if (!facts->json && !facts->csv)
        return;
    add_text(facts, "untimed_libcalls", "", run->untimed_libcalls);
    add_text(facts, "escaping_libcalls", "", run->escaping_libcalls);
}

static void write_libcall_gap(const Output *output, const char *gap, const char *names) {
    if (!*names)
        return;
    view_blank_line(output);
    text_paragraph(output, STYLE_PLAIN, "%s: %s", gap, names);
}

static void write_libcalls_text(const Output *output, const RunInfo *run) {
    write_libcall_gap(output, "Counted, but not timed", run->untimed_libcalls);
    write_libcall_gap(output,
                      "Calls through pointers are not seen, and the program takes the address of",
                      run->escaping_libcalls);
}

static void add_totals(Facts *facts, const Profile *profile) {
    uint32_t deepest = 0;
    for (uint32_t i = 0; i < profile->nodes->len; i++)
        deepest = MAX(deepest, profile_node(profile, i)->depth);
    add_count(facts, "process_count", "Processes", profile->processes->len);
    add_count(facts, "thread_count", "Threads", view_thread_count(profile));
    add_count(facts, "function_count", "Functions", profile->functions->len);
    add_count(facts, "calls", "Calls", view_call_count(profile));
    add_count(facts, "node_count", "Call paths", profile->nodes->len - 1);
    add_count(facts, "max_depth", "Deepest stack", deepest);
    add_time(facts, "measured_ns", "Measured time", profile->run.measured_ns);
    add_time(facts, "overhead_ns", "Tracer overhead", profile->run.overhead_ns);
    add_time(facts, "total_ns", "Reported time", view_whole_ns(profile));
    add_time(facts, "unexplained_ns", "Unexplained", profile->run.unexplained_ns);
    add_time(facts, "unseen_cpu_ns", "Unseen CPU time", profile->run.unseen_cpu_ns);
    add_real(facts, "call_cost_ns", "Cost of a call", profile->run.call_cost_ns, "ns");
}

static void write_modules(const Output *output, Json *json, const GPtrArray *modules) {
    static const Column columns[] = {
        {.key = "name"},
        {"path", "module", COLUMN_ELASTIC, 0},
        {"build_id", "build id", COLUMN_LEFT, 1},
    };
    view_blank_line(output);
    Table *table = table_begin(output, json, "modules", columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < modules->len; i++) {
        const Module *module = modules->pdata[i];
        table_text(table, module->name);
        table_text(table, module->path);
        table_text(table, module->build_id);
    }
    table_end(table);
}

static void write_patched_data(Json *json, const PatchedModules *modules) {
    json_begin_array(json, "patched_modules");
    for (guint i = 0; i < modules->modules->len; i++) {
        const PatchedModule *module = patched_module_at(modules, i);
        json_begin_object(json, NULL);
        json_string(json, "path", module->path);
        json_string(json, "refusal", patch_refusal_key(module->outcome.refusal));
        json_integer(json, "patched_functions", module->outcome.patched);
        json_integer(json, "unpatched_functions", (int64_t)patched_module_left(module));
        json_begin_object(json, "reasons");
        for (FtPatchLeft why = 0; why < FT_LEFT_ALONE_COUNT; why++)
            if (left_alone_reasons[why].key && module->outcome.left[why])
                json_integer(json, left_alone_reasons[why].key, module->outcome.left[why]);
        json_end_object(json);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_patched_text(const Output *output, const PatchedModules *modules) {
    for (guint i = 0; i < modules->modules->len; i++) {
        const PatchedModule *module = patched_module_at(modules, i);
        uint64_t left = patched_module_left(module);
        g_autofree char *name = g_path_get_basename(module->path);
        g_autofree char *reasons = patched_module_reasons(module);
        if (i == 0)
            view_blank_line(output);
        if (module->outcome.refusal)
            text_paragraph(output, STYLE_PLAIN, "%s: not patched: %s", name,
                           ft_patch_refusal_text(module->outcome.refusal));
        else if (left)
            text_paragraph(output, STYLE_PLAIN, "%s: %s patched, %s left alone (%s)", name,
                           format_count(module->outcome.patched).text, format_count(left).text,
                           reasons);
        else
            text_paragraph(output, STYLE_PLAIN, "%s: %s patched", name,
                           format_count(module->outcome.patched).text);
    }
}

static void write_marks(const Output *output, Json *json, const GArray *marks) {
    static const Column columns[] = {{"count", "count", 0, 0}, {"name", "mark", COLUMN_ELASTIC, 0}};
    if (!json && marks->len == 0)
        return;
    view_blank_line(output);
    Table *table = table_begin(output, json, "marks", columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < marks->len; i++) {
        table_count(table, g_array_index(marks, MarkCount, i).count);
        table_function(table, g_array_index(marks, MarkCount, i).label);
    }
    table_end(table);
}

static bool write_info(Report *report, G_GNUC_UNUSED GError **error) {
    static const Column pairs[] = {{.key = "key"}, {.key = "value"}};
    const Output *output = &report->output;
    Facts facts = {.output = output, .json = json_begin_document(output)};
    if (output->format == FORMAT_CSV)
        facts.csv = table_begin(output, NULL, NULL, pairs, G_N_ELEMENTS(pairs));
    else if (output->part && !facts.json)
        view_begin(report);
    add_recording(&facts, &report->profile->run);
    add_totals(&facts, report->profile);
    add_patching(&facts, report->profile);
    add_libcalls(&facts, &report->profile->run);
    if (facts.csv) {
        table_end(facts.csv);
        return true;
    }
    write_modules(output, facts.json, report->profile->modules);
    if (facts.json)
        write_patched_data(facts.json, &report->profile->patched);
    else
        write_patched_text(output, &report->profile->patched);
    if (!facts.json)
        write_libcalls_text(output, &report->profile->run);
    write_marks(output, facts.json, report->profile->marks);
    view_open_frames(report);
    view_end(report, facts.json);
    return true;
}

const Writer info_view = {
    .name = "info",
    .summary = "What was recorded, when and how",
    .write = write_info,
};
