#include "profile/loss_warnings.h"

#include <errno.h>

#include "base/units.h"
#include "calls/run_parts.h"
#include "profile/warn.h"

static char *describe_cause(const char *path, uint32_t cause) {
    switch (cause) {
    case FT_LOSS_SIZE_CAP:
        return g_strdup_printf("%s reached FTRACE_MAX_SIZE. Raise that, or record less with "
                               "FTRACE_MODE=summary or FTRACE_EXCLUDE",
                               path);
    case FT_LOSS_STALLED:
        return g_strdup_printf("the reader of the pipe that %s came through stalled", path);
    case ENOMEM:
        return g_strdup("the tracer had used up its share of the program's memory. Raise "
                        "`ulimit -v` and `ulimit -d`, or trace fewer threads");
    default:
        return g_strdup_printf("%s could not be written%s%s. Set FTRACE_OUTPUT to a better place",
                               path, cause ? ": " : "", cause ? g_strerror((int)cause) : "");
    }
}

static void warn_of_lost_events(Profile *profile, const Trace *trace) {
    uint64_t lost = trace_lost_events(trace);
    uint32_t cause = trace_loss_cause(trace);
    if (!lost && !cause)
        return;
    g_autofree char *reason = describe_cause(trace->file->path, cause);
    warn(profile, "%s events were lost, so counts and times are too low: %s.",
         lost ? format_count(lost).text : "Some", reason);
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
    bool missing = has_gaps && !trace_loss_cause(trace);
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

static void warn_of_unsent_calls(Profile *profile, const Run *run) {
    const Process *first = NULL;
    guint count = 0;
    for (guint i = 0; i < run->processes->len; i++) {
        const Process *process = run->processes->pdata[i];
        if (process->holds_calls && !process->info.exited && count++ == 0)
            first = process;
    }
    if (!first)
        return;
    profile->run.damaged = true;
    g_autofree char *program = g_path_get_basename(first->info.executable);
    g_autofree char *others =
        count > 1 ? g_strdup_printf(" and of %s more %s", format_count(count - 1).text,
                                    count == 2 ? "process" : "processes")
                  : g_strdup("");
    warn(profile,
         "%s calls of %s (pid %u)%s are missing, so counts and times are too low. The trace went "
         "to a pipe, or to a file that could not be mapped safely, where a process that crashes, "
         "is killed or is still running has not written them. Set FTRACE_OUTPUT to a file on "
         "another disk, such as /tmp.",
         first->mode == FT_MODE_TRACE ? "The latest" : "The", program, first->info.pid, others);
}

void warn_of_losses(Profile *profile, const Run *run) {
    g_autoptr(GHashTable) with_gaps = find_traces_with_gaps(run);
    for (guint i = 0; i < run->traces->len; i++) {
        const Trace *trace = run->traces->pdata[i];
        warn_of_lost_events(profile, trace);
        warn_of_damage(profile, trace, g_hash_table_contains(with_gaps, trace));
    }
    warn_of_unsent_calls(profile, run);
}

static void warn_of_taken_rings(Profile *profile, const Run *run) {
    uint64_t count = 0;
    for (guint i = 0; i < run->processes->len; i++)
        count += ((const Process *)run->processes->pdata[i])->dropped_threads;
    if (count)
        warn(profile,
             "The calls of %s %s that ended early are missing: in ring mode new threads take over "
             "the rings of ended ones. FTRACE_MODE=summary counts every call.",
             format_count(count).text, count == 1 ? "thread" : "threads");
}

void warn_of_rings(Profile *profile, const Run *run, const GPtrArray *threads) {
    warn_of_taken_rings(profile, run);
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
