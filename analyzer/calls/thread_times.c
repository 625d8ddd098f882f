#include "calls/thread_times.h"

static uint64_t ticks_between(uint64_t from, uint64_t to) {
    return to > from ? to - from : 0;
}

FtSource thread_time_source(const Thread *thread) {
    FtSource usual = thread->process->time_sampling.source;
    return usual && thread->times.has_own_source ? thread->times.own_source : usual;
}

bool thread_has_switches(const Thread *thread) {
    FtSource source = thread->times.own_source;
    if (!thread->times.has_own_source)
        return thread->process->has_switches;
    return source == FT_SOURCE_PERF || source == FT_SOURCE_PERF_USER || source == FT_SOURCE_TICK;
}

/* A little later is only the time that it takes to die. After an exec, which sums up the CPU time,
 * it was another program that was killed. */
void process_find_death(Process *process) {
    enum { DYING_NS = 20000000 };
    const Trace *trace = process->trace;
    if (!trace->death.ns || trace->death.pid != process->info.pid || process->info.exited ||
        process->replaced || process->cpu.process_ns || !trace_clock_is_calibrated(&trace->clock))
        return;
    process->death_was_seen = true;
    uint64_t ticks = trace_clock_ticks_at_monotonic(&trace->clock, trace->death.ns);
    if (ticks > process->last_seen_ticks + trace_clock_ticks_in(&trace->clock, DYING_NS))
        process->last_seen_ticks = ticks;
}

/* The thread that ends a process collects its switches first. Any other has only a record. */
static bool has_collected(const Thread *thread) {
    const ProcessInfo *process = &thread->process->info;
    return thread->ended ||
           (process->exited && thread->info.tid == process->pid && !thread->times.tail.ticks);
}

void thread_find_tail(Thread *thread, uint64_t last_ticks) {
    ThreadTimes *times = &thread->times;
    const FtTailRecord *record = &times->tail;
    times->tail_ticks = MIN(last_ticks, thread->closing_ticks);
    times->waiting_ticks = times->unknown_ticks = 0;
    if (!thread_has_switches(thread) || thread->info.running || has_collected(thread))
        return;
    uint64_t length = thread->closing_ticks - times->tail_ticks;
    if (record->ticks < last_ticks)
        times->unknown_ticks = length;
    else if (record->waited_ticks)
        times->waiting_ticks = MIN(length, MIN(record->waited_ticks, length) +
                                               ticks_between(record->ticks, thread->closing_ticks));
    times->waiting_state =
        record->state == FT_STATE_PREEMPTED ? FT_STATE_PREEMPTED : FT_STATE_BLOCKED;
}

void thread_add_tail(const Thread *thread, Tree *tree, bool cpu_clock) {
    const ThreadTimes *times = &thread->times;
    if (thread->info.running || !tree->end_ticks || (cpu_clock && times->unknown_ticks))
        return;
    uint64_t length = ticks_between(tree->end_ticks, thread->closing_ticks);
    TreeNode waiting = {tree->current, ft_code(FT_STATE, times->waiting_state), 1,
                        MIN(times->waiting_ticks, length)};
    g_array_index(tree->nodes, TreeNode, tree->current).ticks += length - waiting.ticks;
    if (waiting.ticks)
        g_array_append_val(tree->nodes, waiting);
}

bool thread_update_cpu_time(Thread *thread) {
    ThreadInfo *info = &thread->info;
    g_autofree char *path =
        g_strdup_printf("/proc/%u/task/%u/schedstat", info->process->pid, info->tid);
    g_autofree char *figures = NULL;
    uint64_t cpu_ns =
        g_file_get_contents(path, &figures, NULL, NULL) ? g_ascii_strtoull(figures, NULL, 10) : 0;
    if (cpu_ns > thread->last_cpu_ns) {
        int64_t used_ns = (int64_t)MIN(cpu_ns - thread->last_cpu_ns, (uint64_t)MAX_NS);
        info->cpu_ns = MIN(MAX(info->cpu_ns, 0) + used_ns, MAX_NS);
        thread->last_cpu_ns = cpu_ns;
    }
    if (cpu_ns)
        info->cpu_ns = MAX(info->cpu_ns, 0);
    return cpu_ns > 0;
}

uint64_t thread_lifetime_ticks(const Thread *thread) {
    const Stream *stream = thread->stream;
    uint64_t born_ticks = thread->times.born_ticks;
    if (stream->kind == STREAM_EVENTS && stream->chunks->len)
        born_ticks = MAX(born_ticks, stream_chunk(stream, 0)->start_ticks);
    return born_ticks ? thread->times.earlier_lives_ticks +
                            ticks_between(born_ticks, thread->closing_ticks)
                      : 0;
}
