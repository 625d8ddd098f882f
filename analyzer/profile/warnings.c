#include "profile/warnings.h"

#include "base/units.h"
#include "calls/run_parts.h"
#include "profile/books.h"
#include "profile/loss_warnings.h"
#include "profile/patch_warnings.h"
#include "profile/warn.h"

enum { OUTER_FRAMES_NAMED = 2, INNER_FRAMES_NAMED = 5, MAX_NOTES = 20 };

/* ---- Doubts ---- */

static void warn_of_guesses(Profile *profile) {
    uint64_t count = profile->run.guessed_calls;
    bool has_hooks = profile->run.traced_by != TRACED_BY_PATCHES;
    if (count)
        warn(profile,
             "%s %s may have the wrong parent, after jumps, exceptions or coroutine switches that "
             "the tracer could not follow exactly. Counts are still exact.%s",
             format_count(count).text, count == 1 ? "call" : "calls",
             has_hooks ? " Tracing the ordinary build with --patch avoids most of these." : "");
}

static void warn_of_dropped_functions(Profile *profile) {
    enum { NAMED = 3 };
    g_autofree char *text = profile_describe_partial_calls(profile, NAMED);
    if (text)
        warn(profile, "%s", text);
    if (text && profile->run.traced_by != TRACED_BY_PATCHES)
        warn(
            profile,
            "Dropped functions still call their hooks, so recording still cost %s, apart from what "
            "hooks do to the compiler's work. --patch on the ordinary build has neither cost.",
            format_duration(profile->run.overhead_ns).text);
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

typedef enum { END_THREAD, END_EXEC, END_RUNNING, END_SNAPSHOT, END_UNKNOWN, END_KINDS } Ending;

static const char *const ending_phrases[END_KINDS] = {
    [END_THREAD] = "ended inside",
    [END_EXEC] = "called exec inside",
    [END_RUNNING] = "is still running, and was last seen in",
    [END_SNAPSHOT] = "was, when this snapshot was taken, in",
    [END_UNKNOWN] = "has no recorded exit (it crashed, was killed or called exec), and was last "
                    "seen in",
};

static Ending ending_of(const Thread *thread) {
    const Process *process = thread->process;
    if (thread->ended)
        return END_THREAD;
    if (process->replaced)
        return END_EXEC;
    if (process->trace->file->header.control & FT_CONTROL_SNAPSHOT)
        return END_SNAPSHOT;
    return process->info.running ? END_RUNNING : END_UNKNOWN;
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
    if (thread->process->death_was_seen)
        g_string_append(text, ". That is about when it was killed");
    else if (ending_of(thread) == END_UNKNOWN && !thread->process->cpu.process_ns)
        g_string_append(text, ". Any time after that is unexplained, and in no row");
    warn(profile, "%s.", text->str);
}

/* exit() and the end of a recording find the threads anywhere. With libc patched, every thread
 * ends inside it, after the program has returned. */
static bool has_ended_normally(const Thread *thread) {
    const ProcessInfo *process = &thread->process->info;
    const GPtrArray *frames = thread->info.open_frames;
    if (process->exited)
        return true;
    for (guint i = 0; i < frames->len; i++)
        if (!g_str_has_prefix(((const Function *)frames->pdata[i])->module->name, "libc.so."))
            return false;
    return !frames->len || ending_of(thread) == END_THREAD;
}

static void warn_of_open_frames(Profile *profile, const GPtrArray *threads,
                                const Selection *selection) {
    const Thread *first[END_KINDS] = {0};
    guint counts[END_KINDS] = {0};
    for (guint i = 0; i < threads->len; i++) {
        const Thread *thread = threads->pdata[i];
        if (has_ended_normally(thread) || selection->call.thread_key ||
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

/* A schedule leaves out stretches of the run, whose time is in no row. */
static void warn_of_filters(Profile *profile, const GPtrArray *settings) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < settings->len; i++) {
        const char *setting = settings->pdata[i];
        if (!g_regex_match_simple("^FTRACE_(DELAY|START_AT|DURATION)=", setting, G_REGEX_RAW, 0))
            g_string_append_printf(text, " %s", setting);
    }
    if (text->len)
        warn(profile,
             "Recorded with%s: calls that this left out are missing, and their time "
             "counts as their callers'.",
             text->str);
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
    warn_of_filters(profile, run->catalogue.filters);
    pattern_use_warn(run->catalogue.patterns, profile->warnings);
    const GPtrArray *notes = run->catalogue.notes;
    for (guint i = 0; i < MIN(notes->len, MAX_NOTES); i++)
        warn(profile, "%s", (const char *)notes->pdata[i]);
    if (notes->len > MAX_NOTES)
        warn(profile, "The trace has %u more notes like these.", notes->len - MAX_NOTES);
}

void add_run_warnings(Profile *profile, const Run *run, const GPtrArray *threads,
                      const Selection *selection, Following following) {
    warn_of_losses(profile, run);
    for (guint i = 0; i < run->traces->len; i++) {
        const Trace *trace = run->traces->pdata[i];
        if (!trace_clock_is_calibrated(&trace->clock) && threads->len)
            warn(profile,
                 "%s does not say how fast its clock ran, so times count its ticks as "
                 "nanoseconds.",
                 trace->file->path);
    }
    if (run->threads->len == 0)
        warn(profile, "The trace holds no calls and no samples.");
    books_warn(profile, threads);
    add_patch_warnings(profile, &run->catalogue.patching, following.running);
    warn_of_guesses(profile);
    warn_of_dropped_functions(profile);
    warn_of_unknown_functions(profile);
    warn_of_nameless_code(profile);
    if (following.estimated)
        warn(profile, "Figures are estimates, scaled up from the latest events: a ring turned over "
                      "between two readings. FTRACE_MODE=summary counts every call.");
    if (!following.was_running)
        warn_of_rings(profile, run, threads);
    if (!following.running)
        warn_of_open_frames(profile, threads, selection);
    warn_of_settings(profile, run, selection);
    g_autoptr(GPtrArray) functions = g_ptr_array_sized_new(profile->functions->len);
    for (guint i = 0; i < profile->functions->len; i++)
        g_ptr_array_add(functions,
                        (void *)g_array_index(profile->functions, FunctionCost, i).function);
    const GPtrArray *unnamed = symbols_warnings(run->catalogue.symbols, functions);
    for (guint i = 0; i < unnamed->len; i++)
        warn(profile, "%s", (const char *)unnamed->pdata[i]);
}
