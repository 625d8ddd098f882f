/* JSON and CSV, and the choice of a format. */
#include "output/diff/diff.h"

#include <math.h>

#include "output/diff/phrases.h"
#include "output/table.h"

static double percent_of_base(const Change *change, double ns) {
    return 100 * ns / (double)change->charged_ns[BASE];
}

static const Column data_columns[] = {
    {.key = "name"},           {.key = "symbol"},          {.key = "module"},
    {.key = "unit"},           {.key = "verdict"},         {.key = "presence"},
    {.key = "base_ns"},        {.key = "head_ns"},         {.key = "base_calls"},
    {.key = "head_calls"},     {.key = "calls_vary"},      {.key = "change_ns"},
    {.key = "change_percent"}, {.key = "low_percent"},     {.key = "high_percent"},
    {.key = "limit_percent"},  {.key = "runs_needed"},     {.key = "reason"},
    {.key = "path"},           {.key = "base_charged_ns"}, {.key = "head_charged_ns"},
    {.key = "library"},        {.key = "minor"},           {.key = "calls_complete"},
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
    table_duration(table, change->charged_ns[BASE]);
    table_duration(table, change->charged_ns[HEAD]);
    table_flag(table, change->is_helper);
    table_flag(table, change->is_minor);
    table_flag(table, !change->calls_are_partial);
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

static void write_count(Json *json, const Counted *counted) {
    if (!counted->event)
        return;
    json_begin_object(json, "counter");
    json_string(json, "event", counted->event);
    json_string(json, "unavailable", counted->refusal);
    json_integer(json, "runs", counted->runs);
    json_real(json, "base", counted->runs ? counted->least[BASE] : NAN);
    json_real(json, "head", counted->runs ? counted->least[HEAD] : NAN);
    json_end_object(json);
}

static void write_data(const Output *output, const Comparison *comparison) {
    Json *json = json_begin_document(output);
    json_string(json, "verdict", verdict_name(comparison->verdict));
    json_string(json, "refusal", comparison->refusal);
    json_integer(json, "base_runs", comparison->runs[BASE]);
    json_integer(json, "head_runs", comparison->runs[HEAD]);
    json_bool(json, "paired", comparison->paired);
    json_bool(json, "without_preemption", comparison->without_preemption);
    json_integer(json, "runs_needed", comparison->runs_needed);
    json_real(json, "threshold_percent", 100 * comparison->threshold);
    double ruled_out_ns = 0;
    bool has_doubts = comparison_minor_doubts(comparison, &ruled_out_ns);
    json_real(json, "ruled_out_ns", has_doubts ? round(ruled_out_ns) : NAN);
    write_total(json, &comparison->total);
    write_count(json, &comparison->counted);

    Table *table = table_begin(output, json, "functions", data_columns, G_N_ELEMENTS(data_columns));
    for (guint i = 0; i < MIN(comparison->changes->len, output_row_limit(output, 0)); i++) {
        g_autofree char *path = phrase_path(output, comparison, comparison_row(comparison, i + 1));
        write_data_row(table, comparison_row(comparison, i + 1), path);
    }
    table_end(table);
    json_end_document(json, comparison->warnings);
}

void diff_write(const Output *output, const Comparison *comparison) {
    if (output->format == FORMAT_JUNIT)
        diff_write_junit(output, comparison);
    else if (output->format == FORMAT_JSON || output->format == FORMAT_CSV)
        write_data(output, comparison);
    else
        diff_write_readable(output, comparison);
}

void diff_write_failure(const Output *output, const char *reason) {
    if (output->format == FORMAT_JUNIT)
        diff_write_junit_failure(output, reason);
    else
        diff_write_markdown_failure(output, reason);
}
