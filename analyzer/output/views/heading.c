/* The lines above every text view, and the words for what was recorded. */
#include <string.h>

#include "base/units.h"
#include "output/views/view.h"

enum { STACK_HEAD = 2, STACK_TAIL = 6, LONGEST_COMMAND = 200 };

const char *view_source_name(FtSource source) {
    static const char *const names[] = {
        [FT_SOURCE_PERF] = "perf",
        [FT_SOURCE_PERF_USER] = "perf, user code only",
        [FT_SOURCE_CPU_TIMER] = "CPU timer",
        [FT_SOURCE_TICK] = "kernel tick",
        [FT_SOURCE_EVERY_CALL] = "every call",
    };
    return source < G_N_ELEMENTS(names) && names[source] ? names[source] : "unknown";
}

Amount view_amount(uint64_t count, const char *singular, const char *plural) {
    Amount amount;
    snprintf(amount.text, sizeof amount.text, "%s %s%s", format_count(count).text,
             count != 1 && plural ? plural : singular, count != 1 && !plural ? "s" : "");
    return amount;
}

char *view_thread_label(const Output *output, const ThreadInfo *thread) {
    GString *label = g_string_new(NULL);
    g_string_printf(label, "thread %u (%s", thread->tid, thread->name);
    if (thread->entry)
        g_string_append_printf(label, ", %s", text_function_name(output, thread->entry));
    g_string_append_c(label, ')');
    if (thread->merged > 1)
        g_string_append_printf(label, " and %u more", thread->merged - 1);
    return g_string_free(label, FALSE);
}

char *view_process_label(const ProcessInfo *process) {
    return g_strdup_printf("process %u (%s)", process->pid, process->command);
}

char *view_stack_text(const Output *output, const Function *const *frames, size_t count) {
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        if (i == STACK_HEAD && count > STACK_HEAD + STACK_TAIL + 1 && !output->pruning.all) {
            i = count - STACK_TAIL;
            g_string_append_printf(text, " > (%zu more)", i - STACK_HEAD);
        }
        g_string_append_printf(text, "%s%s", i ? " > " : "", text_function_name(output, frames[i]));
    }
    return g_string_free(text, FALSE);
}

static char *describe_totals(const Report *report) {
    const Profile *profile = report->profile;
    GString *text = g_string_new(format_duration(view_whole_ns(profile)).text);
    g_string_append(text, report->selection->cpu_clock ? " of CPU time" : "");
    uint64_t calls = view_call_count(profile);
    if (calls || !profile->run.samples)
        g_string_append_printf(text, " in %s%s", view_has_partial_calls(profile) ? "at least " : "",
                               view_amount(calls, "call", NULL).text);
    uint64_t threads = view_thread_count(profile);
    if (threads > 1)
        g_string_append_printf(text, ", summed over %s", view_amount(threads, "thread", NULL).text);
    if (profile->processes->len > 1)
        g_string_append_printf(text, " of %s",
                               view_amount(profile->processes->len, "process", "processes").text);
    return g_string_free(text, FALSE);
}

static void write_totals(const Report *report) {
    const Output *output = &report->output;
    const RunInfo *run = &report->profile->run;
    if (!run->events && !run->samples && !report->profile->functions->len) {
        text_paragraph(output, STYLE_PLAIN, "%s, and no traced calls%s",
                       view_amount(view_thread_count(report->profile), "thread", NULL).text,
                       *run->patch || *run->filters ? "" : ": those need hooks or --patch");
        return;
    }
    g_autofree char *totals = describe_totals(report);
    g_autofree char *overhead = g_strdup_printf(
        "%s %s (%s) of tracer overhead", report->selection->raw ? "including" : "after taking out",
        format_duration(run->overhead_ns).text,
        format_percent((double)run->overhead_ns, (double)run->measured_ns).text);
    if (run->overhead_ns <= 0) {
        text_paragraph(output, STYLE_PLAIN, "%s", totals);
    } else if (strlen(totals) + strlen(", ") + strlen(overhead) <= text_paragraph_width(output)) {
        text_line(output, STYLE_PLAIN, "%s, %s", totals, overhead);
    } else {
        text_paragraph(output, STYLE_PLAIN, "%s,", totals);
        text_paragraph(output, STYLE_PLAIN, "%s", overhead);
    }
}

static void append_patterns(GString *text, const char *option, char **patterns) {
    if (patterns) {
        g_autofree char *list = g_strjoinv(",", patterns);
        g_string_append_printf(text, " %s %s", option, list);
    }
}

char *view_selection_text(const Selection *selection) {
    GString *text = g_string_new(NULL);
    append_patterns(text, "--focus", selection->focus);
    append_patterns(text, "--hide", selection->hide);
    append_patterns(text, "--module", selection->modules);
    append_patterns(text, "--thread", selection->threads);
    append_patterns(text, "--process", selection->processes);
    if (selection->from_ns)
        g_string_append_printf(text, " --from %s", format_duration(selection->from_ns).text);
    if (selection->to_ns)
        g_string_append_printf(text, " --to %s", format_duration(selection->to_ns).text);
    if (selection->call.thread_key) {
        g_autofree char *id = call_id_text(selection->call);
        g_string_append_printf(text, " --call %s", id);
    }
    if (selection->fold_recursion)
        g_string_append(text, " --fold-recursion");
    return g_strchug(g_string_free(text, FALSE));
}

/* The scheduler's own account, where the trace has no context switches. */
static double preempted_ns(const ThreadInfo *thread) {
    if (thread->preempted_ns >= 0)
        return (double)thread->preempted_ns;
    return (double)CLAMP(thread->end_ns - thread->start_ns - thread->cpu_ns, 0, thread->waited_ns);
}

int64_t view_contention_ns(const Report *report) {
    enum { LEAST_PERCENT = 10, LEAST_NS = 1000000 };
    const GPtrArray *threads = report->profile->threads;
    double waited_ns = 0, running_ns = 0;
    for (guint i = 0; i < threads->len && !report->selection->cpu_clock; i++) {
        const ThreadInfo *thread = threads->pdata[i];
        /* Without calls, its times are those of samples, which leave waiting out. */
        if (!thread->calls || (thread->cpu_ns < 0 && thread->preempted_ns < 0))
            continue;
        waited_ns += preempted_ns(thread);
        running_ns +=
            (double)(thread->cpu_ns >= 0
                         ? thread->cpu_ns
                         : MAX(thread->total_ns - thread->blocked_ns - thread->preempted_ns, 0));
    }
    bool is_notable =
        waited_ns >= LEAST_NS && waited_ns * 100 > (waited_ns + running_ns) * LEAST_PERCENT;
    return is_notable ? (int64_t)MIN(waited_ns, (double)(INT64_MAX / 2)) : 0;
}

static void write_contention(const Report *report) {
    /* It is known only for whole threads. */
    int64_t waited_ns = selection_has_window(report->selection) ? 0 : view_contention_ns(report);
    if (waited_ns)
        text_paragraph(&report->output, STYLE_RED,
                       "The machine was busy: times include %s of waiting for a CPU. %s to leave "
                       "that out.",
                       format_duration(waited_ns).text, view_cpu_clock_advice(report->profile));
}

/* How many threads ran at once, on average. */
static double count_busy_threads(const Profile *profile) {
    double cpu_ns = 0;
    for (guint i = 0; i < profile->threads->len; i++)
        cpu_ns += (double)MAX(((const ThreadInfo *)profile->threads->pdata[i])->cpu_ns, 0);
    return MIN(cpu_ns / (double)MAX(profile->run.duration_ns, 1), profile->threads->len);
}

static void write_slowdown(const Report *report) {
    enum { LEAST_NS = 10000000 };
    const RunInfo *run = &report->profile->run;
    /* Threads that were idle, or ran side by side, did not make the run longer. */
    double overhead_ns = (double)run->overhead_ns / MAX(count_busy_threads(report->profile), 1);
    if (overhead_ns < LEAST_NS || 2 * overhead_ns <= (double)run->duration_ns)
        return;
    text_paragraph(&report->output, STYLE_RED, "Recording more than doubled the run's time: %s.",
                   view_has_partial_calls(report->profile)
                       ? "hooks cost even when dropped, so try --patch on the ordinary build"
                       : "--overhead 5% (FTRACE_OVERHEAD) limits that");
}

static void write_unexplained(const Report *report) {
    const RunInfo *run = &report->profile->run;
    if (run->unexplained_ns)
        text_line(&report->output, STYLE_RED, "Unexplained: %s of the threads' time",
                  format_duration(run->unexplained_ns).text);
    if (run->unseen_cpu_ns)
        text_line(&report->output, STYLE_RED, "Unseen: %s of CPU time, in threads without samples",
                  format_duration(run->unseen_cpu_ns).text);
}

/* Modules bear the names of files, and a program may have been started by a link. */
static void write_executable(const Report *report) {
    const GPtrArray *processes = report->profile->processes;
    const ProcessInfo *process = processes->len ? processes->pdata[0] : NULL;
    if (!process || !*process->executable ||
        !g_str_equal(process->command, report->profile->run.command))
        return;
    g_autofree char *word = g_strndup(process->command, strcspn(process->command, " "));
    g_autofree char *started = g_path_get_basename(word),
                    *file = g_path_get_basename(process->executable);
    if (*word && *word != '\'' && !g_str_has_prefix(file, started))
        text_line(&report->output, STYLE_PLAIN, "%s is the file %s", started, process->executable);
}

static void write_run(const Report *report) {
    const Output *output = &report->output;
    const RunInfo *run = &report->profile->run;
    g_autofree char *safe_command = text_safe(run->command);
    /* A server that rewrites its title leaves a row of empty arguments. */
    while (g_str_has_suffix(safe_command, " '' ''"))
        safe_command[strlen(safe_command) - strlen(" ''")] = '\0';
    g_autofree char *command = text_fit(safe_command, LONGEST_COMMAND);
    g_autofree char *merged =
        run->trace_count > 1 ? g_strdup_printf(", %u files", run->trace_count) : g_strdup("");
    bool is_patched = run->traced_by != TRACED_BY_HOOKS;
    text_line(output, STYLE_BOLD, "%s  (%s mode%s%s%s%s, ran %s)", command,
              run_mode_name(run->mode), is_patched ? ", " : "",
              is_patched ? run_traced_by_name(run->traced_by) : "",
              run->libcall_modules ? ", library calls" : "", merged,
              format_duration(run->duration_ns).text);

    write_executable(report);
    if (run->time_source && run->time_source != FT_SOURCE_EVERY_CALL)
        text_paragraph(
            output, STYLE_PLAIN, "%s are sampled every %s (%s)",
            view_has_partial_calls(report->profile) ? "Times" : "Counts are exact; times",
            format_duration((int64_t)run->time_period_ns).text, view_source_name(run->time_source));
    if (run->sample_source)
        text_paragraph(output, STYLE_PLAIN, "%s at %.0f Hz (%s)",
                       view_amount(run->samples, "sample", NULL).text, run->sample_hz,
                       view_source_name(run->sample_source));
    if (*run->filters)
        text_line(output, STYLE_PLAIN, "Recorded with %s", run->filters);
    g_autofree char *selection = view_selection_text(report->selection);
    if (*selection)
        text_line(output, STYLE_PLAIN, "Selected with %s", selection);
    write_contention(report);
    write_slowdown(report);
    write_unexplained(report);
    if (run->lost_events || run->damaged)
        text_line(output, STYLE_RED, "Incomplete: %s",
                  run->damaged
                      ? "the trace is damaged"
                      : view_amount(run->lost_events, "event was lost", "events were lost").text);
}

Json *view_begin(const Report *report) {
    const Output *output = &report->output;
    if (output->format != FORMAT_TEXT)
        return json_begin_document(output);
    if (!output->part || output->part->first)
        write_run(report);
    if (output->part) {
        view_blank_line(output);
        text_line(output, STYLE_BOLD, "== %s", output->part->label);
    }
    write_totals(report);
    view_idle_lines(report);
    view_blank_line(output);
    return NULL;
}

void view_end(const Report *report, Json *json) {
    view_names_legend(&report->output);
    symbols_warn_of_lines(report->symbols, report->profile->warnings);
    json_end_document(json, report->profile->warnings);
}
