#include "profile/warnings.h"

#include "base/units.h"
#include "calls/run_parts.h"
#include "profile/books.h"

enum { OUTER_FRAMES_NAMED = 2, INNER_FRAMES_NAMED = 5, MAX_NOTES = 20 };

G_GNUC_PRINTF(2, 3) static void warn(Profile *profile, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(profile->warnings, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

/* ---- Losses ---- */

static void warn_of_lost_events(Profile *profile, const Trace *trace) {
    uint64_t lost = trace_lost_events(trace);
    uint32_t cause = trace->file->header.loss_errno;
    if (!lost && !cause)
        return;
    g_autofree char *reason =
        cause == FT_LOSS_SIZE_CAP
            ? g_strdup("reached FTRACE_MAX_SIZE. Raise that, or record less with "
                       "FTRACE_MODE=summary or FTRACE_EXCLUDE")
            : g_strdup_printf("could not be written%s%s. Set FTRACE_OUTPUT to a better place",
                              cause ? ": " : "", cause ? g_strerror((int)cause) : "");
    warn(profile, "%s events were lost, so counts and times are too low: %s %s.",
         lost ? format_count(lost).text : "Some", trace->file->path, reason);
}

/* A ring drops its oldest chunks, and one that is turning may overtake the reader anywhere. */
static uint64_t count_missing_chunks(const Stream *stream, bool is_ring) {
    if (!stream || !stream->chunks->len || (is_ring && stream->kind == STREAM_EVENTS))
        return 0;
    guint count = stream->chunks->len;
    return (uint64_t)stream_chunk(stream, count - 1)->header.sequence + 1 - count;
}

static GHashTable *find_traces_with_gaps(const Run *run) {
    GHashTable *traces = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < run->processes->len; i++) {
        const Process *process = run->processes->pdata[i];
        if (!process->mode || count_missing_chunks(process->records, false))
            g_hash_table_add(traces, process->trace);
    }
    for (guint i = 0; i < run->threads->len; i++) {
        const Thread *thread = run->threads->pdata[i];
        if (count_missing_chunks(thread->stream, thread->process->mode == FT_MODE_RING))
            g_hash_table_add(traces, thread->process->trace);
    }
    return traces;
}

static void warn_of_damage(Profile *profile, const Trace *trace, bool has_gaps) {
    /* Chunks that the shim could not write have been reported as lost. */
    bool missing = has_gaps && !trace->file->header.loss_errno;
    uint64_t bytes = trace_damaged_bytes(trace);
    if (!bytes && !missing && !trace->failed_reads)
        return;
    profile->run.damaged = true;
    g_autofree char *extent = bytes ? g_strconcat(format_bytes(bytes).text, " of it is", NULL)
                                    : g_strdup("some of its chunks are");
    warn(profile,
         "%s is damaged or cut short: %s missing or unreadable. The report covers the intact part, "
         "so counts and times may be too low.",
         trace->file->path, extent);
}

static void warn_of_guesses(Profile *profile, const Run *run) {
    uint64_t count = profile->run.guessed_calls;
    bool has_hooks = false;
    for (guint i = 0; i < run->processes->len; i++) {
        const Process *process = run->processes->pdata[i];
        has_hooks |= hook_cost_whole(process->costs[FT_ENTRY_PATCHED]) == 0;
    }
    if (count)
        warn(profile,
             "%s %s may have the wrong parent, after jumps, exceptions or coroutine switches that "
             "the tracer could not follow exactly. Counts are still exact.%s",
             format_count(count).text, count == 1 ? "call" : "calls",
             has_hooks ? " Tracing the ordinary build with --patch avoids most of these." : "");
}

static void warn_of_unknown_functions(Profile *profile) {
    for (guint i = 0; i < profile->functions->len; i++)
        if (g_array_index(profile->functions, FunctionCost, i).function->kind == FUNCTION_UNKNOWN)
            warn(profile,
                 "[unknown] stands for frames whose names or entries are not in the trace.");
}

static void warn_of_nameless_code(Profile *profile) {
    const double NOTABLE_SHARE = 0.02;
    double whole_ns = (double)profile_node(profile, PROFILE_ROOT)->total_ns;
    for (guint i = 0; i < profile->functions->len; i++) {
        const FunctionCost *cost = &g_array_index(profile->functions, FunctionCost, i);
        if (cost->function->kind == FUNCTION_SAMPLED &&
            cost->function->module->kind == MODULE_UNKNOWN &&
            (double)cost->self_ns > NOTABLE_SHARE * whole_ns)
            warn(profile, "[unknown] is generated code that has no names. Run java with "
                          "-agentpath:libftrace-jvmti.so, or node with --perf-basic-prof.");
    }
}

/* ---- Frames that never ended ---- */

typedef enum {
    END_EXIT,
    END_OUTLIVED,
    END_THREAD,
    END_EXEC,
    END_RUNNING,
    END_UNKNOWN,
    END_KINDS
} Ending;

static const char *const ending_phrases[END_KINDS] = {
    [END_EXIT] = "exited from inside",
    [END_OUTLIVED] = "was, when its process exited, still in",
    [END_THREAD] = "ended inside",
    [END_EXEC] = "called exec inside",
    [END_RUNNING] = "is still running, and was last seen in",
    [END_UNKNOWN] = "has no recorded exit (it crashed, was killed or called exec), and was last "
                    "seen in",
};

static Ending ending_of(const Thread *thread) {
    const Process *process = thread->process;
    if (process->info.exited && thread->info.tid == process->info.pid)
        return END_EXIT;
    if (thread->ended)
        return END_THREAD;
    if (process->info.exited)
        return END_OUTLIVED;
    return process->replaced ? END_EXEC : process->info.running ? END_RUNNING : END_UNKNOWN;
}

static void append_stack(GString *text, const GPtrArray *frames) {
    for (guint i = 0; i < frames->len; i++) {
        g_string_append(text, i ? " > " : "");
        if (i == OUTER_FRAMES_NAMED && frames->len > i + INNER_FRAMES_NAMED + 1) {
            guint skipped = frames->len - i - INNER_FRAMES_NAMED;
            g_string_append_printf(text, "(%s more) > ", format_count(skipped).text);
            i += skipped;
        }
        g_string_append(text, ((const Function *)frames->pdata[i])->short_name);
    }
}

static void warn_of_ending(Profile *profile, const Thread *thread, guint others) {
    const ProcessInfo *process = &thread->process->info;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *program =
        g_path_get_basename(*process->executable ? process->executable : "?");
    if (thread->info.tid != process->pid)
        g_string_append_printf(text, "Thread %u of ", thread->info.tid);
    g_string_append_printf(text, "%s (pid %u) %s ", program, process->pid,
                           ending_phrases[ending_of(thread)]);
    append_stack(text, thread->info.open_frames);
    g_string_append(text, ". Those open frames are closed at its last known time");
    if (others)
        g_string_append_printf(text, ", as are those of %s more %s like it",
                               format_count(others).text, others == 1 ? "thread" : "threads");
    if (ending_of(thread) == END_UNKNOWN && !thread->times.tail.ticks)
        g_string_append(text, ". Any time after that is unexplained, and in no row");
    warn(profile, "%s.", text->str);
}

static void warn_of_open_frames(Profile *profile, const GPtrArray *threads,
                                const Selection *selection) {
    const Thread *first[END_KINDS] = {0};
    guint counts[END_KINDS] = {0};
    for (guint i = 0; i < threads->len; i++) {
        const Thread *thread = threads->pdata[i];
        if (!thread->info.open_frames->len ||
            (selection->to_ns && thread_window(thread, selection).to < thread->closing_ticks))
            continue;
        Ending ending = ending_of(thread);
        if (counts[ending]++ == 0)
            first[ending] = thread;
    }
    for (Ending ending = END_KINDS; ending-- > 0;)
        if (first[ending])
            warn_of_ending(profile, first[ending], counts[ending] - 1);
}

/* ---- How it was recorded ---- */

static void warn_of_rings(Profile *profile, const GPtrArray *threads) {
    int64_t complete_from_ns = -1;
    for (guint i = 0; i < threads->len; i++) {
        const Thread *thread = threads->pdata[i];
        const Stream *stream = thread->stream;
        if (thread->process->mode != FT_MODE_RING || !count_missing_chunks(stream, false))
            continue;
        size_t first = stream_unbroken_tail(stream);
        int64_t start_ns = trace_clock_time(&thread->process->trace->clock,
                                            stream_chunk(stream, first)->start_ticks);
        complete_from_ns = MAX(complete_from_ns, start_ns);
    }
    if (complete_from_ns >= 0)
        warn(profile,
             "The ring holds only the latest events: it is complete for the last %s of %s. Raise "
             "FTRACE_RING_SIZE to keep more.",
             format_duration(MAX(profile->run.duration_ns - complete_from_ns, 0)).text,
             format_duration(profile->run.duration_ns).text);
}

static void warn_of_settings(Profile *profile, const Run *run, const Selection *selection) {
    bool modes_differ = false, estimated = false;
    for (guint i = 0; i < run->processes->len; i++) {
        const Process *process = run->processes->pdata[i];
        modes_differ |= process->mode && process->mode != run->info.mode;
        estimated |= process->address_sampling.source && !process->has_switches;
    }
    if (modes_differ)
        warn(profile, "The processes were recorded in different modes, so their times are not "
                      "equally exact.");
    if (selection->cpu_clock && estimated)
        warn(profile,
             "The kernel gave no context switches, so CPU times are estimated from %s samples.",
             format_count(profile->run.samples).text);
    if (*run->info.filters)
        warn(profile,
             "Recorded with %s: calls that this left out are missing, and their time "
             "counts as their callers'.",
             run->info.filters);
    const GPtrArray *notes = run->catalogue.notes;
    for (guint i = 0; i < MIN(notes->len, MAX_NOTES); i++)
        warn(profile, "%s", (const char *)notes->pdata[i]);
    if (notes->len > MAX_NOTES)
        warn(profile, "The trace has %u more notes like these.", notes->len - MAX_NOTES);
}

void add_run_warnings(Profile *profile, const Run *run, const GPtrArray *threads,
                      const Selection *selection, Following following) {
    g_autoptr(GHashTable) with_gaps = find_traces_with_gaps(run);
    for (guint i = 0; i < run->traces->len; i++) {
        const Trace *trace = run->traces->pdata[i];
        warn_of_lost_events(profile, trace);
        warn_of_damage(profile, trace, g_hash_table_contains(with_gaps, trace));
        if (!trace_clock_is_calibrated(&trace->clock) && threads->len)
            warn(profile,
                 "%s does not say how fast its clock ran, so times count its ticks as "
                 "nanoseconds.",
                 trace->file->path);
    }
    if (run->threads->len == 0)
        warn(profile, "The trace holds no calls and no samples.");
    books_warn(profile, threads);
    warn_of_guesses(profile, run);
    warn_of_unknown_functions(profile);
    warn_of_nameless_code(profile);
    if (following.estimated)
        warn(profile, "Figures are estimates, scaled up from the latest events: a ring turned over "
                      "between two readings. FTRACE_MODE=summary counts every call.");
    if (!following.was_running)
        warn_of_rings(profile, threads);
    if (!following.running)
        warn_of_open_frames(profile, threads, selection);
    warn_of_settings(profile, run, selection);
    const GPtrArray *unnamed = symbols_warnings(run->catalogue.symbols);
    for (guint i = 0; i < unnamed->len; i++)
        warn(profile, "%s", (const char *)unnamed->pdata[i]);
}
