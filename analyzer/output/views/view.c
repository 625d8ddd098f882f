#include "output/views/view.h"

#include <math.h>

enum { READABLE_STACKS = 10 };

uint64_t view_call_count(const Profile *profile) {
    uint64_t calls = 0;
    for (guint i = 0; i < profile->functions->len; i++)
        calls += g_array_index(profile->functions, FunctionCost, i).calls;
    return calls;
}

bool view_has_partial_calls(const Profile *profile) {
    for (guint i = 0; i < profile->functions->len; i++)
        if (g_array_index(profile->functions, FunctionCost, i).function->calls_are_partial)
            return true;
    return false;
}

uint64_t view_thread_count(const Profile *profile) {
    uint64_t threads = 0;
    for (guint i = 0; i < profile->threads->len; i++)
        threads += MAX(((const ThreadInfo *)profile->threads->pdata[i])->merged, 1);
    return threads;
}

GHashTable *view_chosen_functions(const Report *report, GError **error) {
    g_autoptr(GPtrArray) functions =
        profile_find_functions(report->profile, report->argument, error);
    if (!functions)
        return NULL;
    GHashTable *chosen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < functions->len; i++)
        g_hash_table_add(chosen, functions->pdata[i]);
    return chosen;
}

int64_t view_min_time_ns(const Report *report) {
    const Pruning *pruning = &report->output.pruning;
    double share_ns = ceil((double)view_whole_ns(report->profile) * pruning->min_percent / 100);
    return share_ns < (double)INT64_MAX ? MAX(pruning->min_time_ns, (int64_t)share_ns) : INT64_MAX;
}

bool view_knows_waits(const Profile *profile) {
    for (guint i = 0; i < profile->threads->len; i++)
        if (((const ThreadInfo *)profile->threads->pdata[i])->blocked_ns >= 0)
            return true;
    return false;
}

const char *view_wait_title(const Report *report, const char *title) {
    const GArray *functions = report->profile->functions;
    int64_t waited_ns = 0;
    for (guint i = 0; i < functions->len; i++) {
        const FunctionCost *cost = &g_array_index(functions, FunctionCost, i);
        waited_ns += cost->blocked_ns + cost->preempted_ns;
    }
    return waited_ns > view_whole_ns(report->profile) / 100 ? title : NULL;
}

bool view_is_uncertain(const Profile *profile, const Function *function, int64_t self_ns,
                       uint64_t calls) {
    return function->kind != FUNCTION_SAMPLED && !function->calls_are_partial &&
           profile_time_is_uncertain(profile, self_ns, calls);
}

void view_share_cell(Table *table, int64_t ns, int64_t whole_ns) {
    table_style(table, text_heat((double)ns, (double)whole_ns));
    table_percent(table, (double)ns, (double)whole_ns);
}

void view_calls_cell(Table *table, const Function *function, uint64_t calls) {
    if (function->kind == FUNCTION_SAMPLED && table_is_for_people(table))
        return table_null(table);
    table_affix(table, function->calls_are_partial ? ">=" : NULL, NULL);
    table_count(table, calls);
}

void view_known_time_cell(Table *table, int64_t ns) {
    if (ns < 0)
        table_null(table);
    else
        table_duration(table, ns);
}

void view_self_cell(Table *table, int64_t self_ns, bool uncertain, Legend *legend) {
    legend->uncertain |= uncertain;
    table_affix(table, uncertain ? "~" : NULL, NULL);
    table_duration(table, self_ns);
}

void view_name_cell(Table *table, const char *before, const Function *function, const char *after,
                    Legend *legend) {
    g_autofree char *marked = NULL;
    if (function->kind == FUNCTION_SAMPLED) {
        legend->sampled = true;
        marked = g_strconcat(" [sampled]", after, NULL);
    }
    table_affix(table, before, marked ? marked : after);
    table_function(table, function);
}

void view_legend(const Report *report, const Legend *legend) {
    const Output *output = &report->output;
    if (legend->uncertain && report->profile->run.mode == FT_MODE_SUMMARY)
        view_note(output, "~ rests on few samples. A longer run makes it firmer.");
    else if (legend->uncertain)
        view_note(output,
                  "~ too short per call to time reliably: see --suggest, or use summary mode.");
    if (legend->sampled)
        view_note(output, "[sampled] not instrumented: timed from samples, with no call count.");
}

const char *view_take_names_legend(const Output *output) {
    if (!output->owes_legend || !*output->owes_legend)
        return NULL;
    *output->owes_legend = false;
    return output->full_names ? "#N tells apart functions of one name."
                              : "#N tells apart functions that would look alike; --full-names "
                                "shows all their types.";
}

void view_names_legend(const Output *output) {
    const char *legend = view_take_names_legend(output);
    if (!legend)
        return;
    view_blank_line(output);
    view_note(output, "%s", legend);
}

void view_open_frames(const Report *report) {
    const Output *output = &report->output;
    const GPtrArray *threads = report->profile->threads;
    size_t limit = output_row_limit(output, READABLE_STACKS), count = 0;
    for (guint i = 0; i < threads->len && output->format == FORMAT_TEXT; i++) {
        const ThreadInfo *thread = threads->pdata[i];
        const GPtrArray *frames = thread->open_frames;
        if (!frames || frames->len == 0 || ++count > limit)
            continue;
        if (count == 1) {
            view_blank_line(output);
            text_line(output, STYLE_BOLD, "Frames still open at the end");
        }
        g_autofree char *label = view_thread_label(output, thread);
        g_autofree char *stack =
            view_stack_text(output, (const Function **)frames->pdata, frames->len);
        text_paragraph(output, STYLE_PLAIN, "%s: %s", label, stack);
    }
    if (count > limit)
        view_note(output, "Hid %s. See them with --all.",
                  view_amount(count - limit, "thread", NULL).text);
}

void view_blank_line(const Output *output) {
    if (output->format == FORMAT_TEXT)
        fputc('\n', output->stream);
}

void view_note(const Output *output, const char *format, ...) {
    if (output->format != FORMAT_TEXT)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    text_paragraph(output, STYLE_DIM, "%s", note);
}
