#include "calls/run.h"

#include "base/error.h"
#include "calls/perf_map.h"
#include "calls/process_records.h"
#include "calls/thread_ends.h"
#include "calls/thread_times.h"

/* ---- Streams to processes and threads ---- */

static Process *process_of(Run *run, Trace *trace, uint64_t id) {
    g_autofree char *key = g_strdup_printf("%p %" G_GINT64_MODIFIER "x", (void *)trace, id);
    Process *process = g_hash_table_lookup(run->processes_by_id, key);
    if (!process) {
        process = process_new(trace, &run->catalogue, run->processes->len + 1);
        g_ptr_array_add(run->processes, process);
        g_ptr_array_add(run->processes_by_key, process);
        g_hash_table_insert(run->processes_by_id, g_steal_pointer(&key), process);
    }
    return process;
}

static void take_stream(Run *run, Trace *trace, const Stream *stream) {
    Process *process = process_of(run, trace, stream->process);
    if (stream->kind == STREAM_RECORDS) {
        process->records = process->records ? process->records : stream;
        return;
    }
    Thread *thread = process_thread(process, stream->thread);
    if (stream->kind == STREAM_LOCKS) {
        thread->lock_stream = stream;
        return;
    }
    if (thread->stream) {
        trace_reject_chunk(trace);
        return;
    }
    thread->stream = stream;
    g_ptr_array_add(run->threads, thread);
    g_ptr_array_add(run->threads_by_key, thread);
    process->thread_count++;
    thread->info.key = run->threads->len;
}

static void read_records(Run *run) {
    for (guint i = 0; i < run->traces->len; i++) {
        Trace *trace = run->traces->pdata[i];
        for (guint j = 0; j < trace->streams->len; j++)
            if (g_hash_table_add(run->known_streams, trace->streams->pdata[j]))
                take_stream(run, trace, trace->streams->pdata[j]);
    }
    void (*const steps[])(Process *) = {process_read_records, process_name_functions,
                                        process_name_addresses};
    for (size_t step = 0; step < G_N_ELEMENTS(steps); step++)
        for (guint i = 0; i < run->processes->len; i++)
            steps[step](run->processes->pdata[i]);
}

/* ---- Time and order ---- */

/* Traces from different machines share nothing but the wall clock. */
static void align_clocks(Run *run) {
    uint64_t earliest_ns = UINT64_MAX;
    for (guint i = 0; i < run->traces->len; i++) {
        const TraceFile *file = ((const Trace *)run->traces->pdata[i])->file;
        if (file->header.start_realtime_ns)
            earliest_ns = MIN(earliest_ns, file->header.start_realtime_ns);
    }
    for (guint i = 0; i < run->traces->len; i++) {
        Trace *trace = run->traces->pdata[i];
        uint64_t start_ns = MAX(trace->file->header.start_realtime_ns, earliest_ns);
        trace->clock.first_ns = (int64_t)MIN(start_ns - earliest_ns, (uint64_t)MAX_NS);
    }
    run->info.start_realtime_ns = earliest_ns <= INT64_MAX ? (int64_t)earliest_ns : 0;
}

static int order_processes(const Process *a, const Process *b) {
    int64_t a_ns = trace_clock_time(&a->trace->clock, a->start_ticks);
    int64_t b_ns = trace_clock_time(&b->trace->clock, b->start_ticks);
    if (a_ns != b_ns)
        return a_ns < b_ns ? -1 : 1;
    return (a->info.key > b->info.key) - (a->info.key < b->info.key);
}

static int compare_processes(const void *left, const void *right) {
    return order_processes(*(Process *const *)left, *(Process *const *)right);
}

static int compare_threads(const void *left, const void *right) {
    const Thread *a = *(Thread *const *)left, *b = *(Thread *const *)right;
    int order = order_processes(a->process, b->process);
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

/* ---- Facts ---- */

static void describe_processes(Run *run) {
    RunInfo *info = &run->info;
    bool has_hooks = false, has_patches = false;
    for (guint i = run->processes->len; i-- > 0;) {
        const Process *process = run->processes->pdata[i];
        bool is_patched = process->function_counts[FT_ENTRY_PATCHED] > process->callee_count;
        has_patches |= is_patched;
        has_hooks |= process->function_counts[FT_ENTRY_HOOKED] > 0;
        if (*process->info.command)
            info->command = process->info.command;
        if (process->mode)
            info->mode = process->mode;
        if (process->time_sampling.source) {
            info->time_source = process->time_sampling.source;
            info->time_period_ns =
                MAX(info->time_period_ns, MIN(process->time_sampling.period_ns, (uint64_t)MAX_NS));
        }
        if (process->address_sampling.source)
            info->sample_source = process->address_sampling.source;
        double call_ticks =
            hook_cost_whole(process->costs[is_patched ? FT_ENTRY_PATCHED : FT_ENTRY_HOOKED]);
        if (call_ticks > 0)
            info->call_cost_ns = call_ticks * process->trace->clock.ns_per_tick;
    }
    if (has_patches)
        info->traced_by = has_hooks ? TRACED_BY_BOTH : TRACED_BY_PATCHES;
}

static const char *joined(Run *run, const char *separator, const GPtrArray *texts) {
    g_autoptr(GString) all = g_string_new(NULL);
    for (guint i = 0; i < texts->len; i++)
        g_string_append_printf(all, "%s%s", i ? separator : "", (const char *)texts->pdata[i]);
    return catalogue_keep(&run->catalogue, all->str);
}

static void describe_run(Run *run) {
    const Trace *first = run->traces->pdata[0];
    RunInfo *info = &run->info;
    *info = (RunInfo){.command = "",
                      .mode = FT_MODE_TRACE,
                      .clock = first->clock.ticks_are_ns ? FT_CLOCK_MONOTONIC : FT_CLOCK_CYCLES,
                      .format_version = first->file->header.version,
                      .trace_count = run->traces->len,
                      .start_realtime_ns = info->start_realtime_ns,
                      .ns_per_tick = first->clock.ns_per_tick};
    for (guint i = 0; i < run->traces->len; i++) {
        const Trace *trace = run->traces->pdata[i];
        info->file_bytes += trace->file->size;
        info->lost_events += trace_lost_events(trace);
    }
    for (guint i = 0; i < run->threads->len; i++) {
        const Thread *thread = run->threads->pdata[i];
        info->duration_ns = MAX(info->duration_ns, thread->info.end_ns);
        if (thread->stream->kind == STREAM_TREE)
            info->mode = FT_MODE_SUMMARY;
    }
    describe_processes(run);
    info->filters = joined(run, " ", run->catalogue.filters);
    info->patch = joined(run, ",", run->catalogue.patching.globs);
    libcalls_describe(run->catalogue.libcalls, info);
}

/* `now_ns` is CLOCK_MONOTONIC from before the traces were read, or 0 to leave the present out.
 * Returns whether a process is found to have ended. */
static bool take_in_processes(Run *run, uint64_t now_ns) {
    read_records(run);
    align_clocks(run);
    g_ptr_array_sort(run->processes, compare_processes);
    g_ptr_array_sort(run->threads, compare_threads);
    for (guint i = run->threads->len; i-- > 0;)
        ((Thread *)run->threads->pdata[i])->process->first_thread = i;

    /* From the last, so that of the programs that one pid ran, only the latest can be running. */
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool one_has_ended = false;
    for (guint i = run->processes->len; i-- > 0;) {
        Process *process = run->processes->pdata[i];
        process->replaced = !g_hash_table_add(
            seen, g_strdup_printf("%u %s", process->info.pid, process->info.host));
        process->info.running = process_is_running(process);
        one_has_ended |= !process->info.running && !process->known_to_have_ended;
        process->known_to_have_ended = !process->info.running;
        process->trace->being_written |= process->info.running;
        if (process->info.running && now_ns)
            process->alive_ticks = trace_clock_ticks_at_monotonic(&process->trace->clock, now_ns);
    }
    return one_has_ended;
}

static void take_in_threads(Run *run) {
    thread_ends_find(run->traces, run->processes, run->threads);
    describe_run(run);
    for (guint i = 0; i < run->processes->len; i++)
        perf_map_read(run->processes->pdata[i]);
    symbols_shorten_names(run->catalogue.symbols);
}

/* ---- Opening ---- */

static bool check_readable(const Trace *trace, GError **error) {
    if (trace->streams->len || trace_lost_events(trace))
        return true;
    if (trace_damaged_bytes(trace) || trace->failed_reads)
        return fail(error,
                    "%s is damaged or cut short, and no part of it is intact. Copy or record "
                    "it again.",
                    trace->file->path);
    return true;
}

/* Rings turn without growing their file, so only the records reveal that they are being written. */
static void copy_buffers_in_use(Run *run) {
    read_records(run);
    for (guint i = 0; i < run->processes->len; i++) {
        const Process *process = run->processes->pdata[i];
        if (process->trace->has_uncopied_buffers && process_is_running(process))
            trace_update(process->trace);
    }
}

Run *run_open(const char *const *paths, Symbols *symbols, ProgressFunc progress, GError **error) {
    Run *run = g_new(Run, 1);
    *run = (Run){
        .catalogue = catalogue_new(symbols),
        .traces = g_ptr_array_new_with_free_func((GDestroyNotify)trace_close),
        .processes = g_ptr_array_new_with_free_func((GDestroyNotify)process_free),
        .threads = g_ptr_array_new(),
        .processes_by_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .known_streams = g_hash_table_new(NULL, NULL),
        .processes_by_key = g_ptr_array_new(),
        .threads_by_key = g_ptr_array_new(),
    };
    for (; *paths; paths++) {
        Trace *trace = trace_open(*paths, progress, error);
        if (trace)
            g_ptr_array_add(run->traces, trace);
        if (progress)
            progress(1);
        if (!trace || !check_readable(trace, error)) {
            run_free(run);
            return NULL;
        }
    }
    copy_buffers_in_use(run);
    take_in_processes(run, 0);
    take_in_threads(run);
    return run;
}

/* A process that ended during a pass may have written more than the pass saw, and no later update
 * need come. The limit is for programs whose children end all the time. */
void run_update(Run *run) {
    enum { MOST_PASSES = 3 };
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        uint64_t now_ns = machine_monotonic_ns();
        for (guint i = 0; i < run->traces->len; i++)
            trace_update(run->traces->pdata[i]);
        if (!take_in_processes(run, now_ns))
            break;
    }
    take_in_threads(run);
}

void run_free(Run *run) {
    g_ptr_array_unref(run->threads_by_key);
    g_ptr_array_unref(run->processes_by_key);
    g_hash_table_unref(run->known_streams);
    g_hash_table_unref(run->processes_by_id);
    g_ptr_array_unref(run->threads);
    g_ptr_array_unref(run->processes);
    g_ptr_array_unref(run->traces);
    catalogue_clear(&run->catalogue);
    g_free(run);
}
