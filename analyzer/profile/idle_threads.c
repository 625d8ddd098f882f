#include "profile/idle_threads.h"

#include "calls/idleness.h"
#include "calls/thread_times.h"

enum { LEAST_WORK_NS = 5000000 };

static int64_t selected_life_ns(const Thread *thread, const Selection *selection) {
    const ThreadInfo *info = &thread->info;
    if (thread->stream->kind != STREAM_EVENTS)
        return trace_clock_duration(&thread->process->trace->clock,
                                    (double)thread_lifetime_ticks(thread));
    int64_t end_ns = selection->to_ns ? MIN(info->end_ns, selection->to_ns) : info->end_ns;
    return MAX(end_ns - MAX(info->start_ns, selection->from_ns), 0);
}

void mark_idle_threads(const GPtrArray *threads, const Selection *selection) {
    g_autoptr(GArray) activities = g_array_new(false, false, sizeof(Activity));
    for (guint i = 0; i < threads->len; i++) {
        Thread *thread = threads->pdata[i];
        ThreadInfo *info = &thread->info;
        Activity activity = {selected_life_ns(thread, selection), thread_most_cpu_ns(info),
                             info->waited_ns, &info->idle};
        info->idle = false;
        if (selection_may_have_idle_threads(selection))
            g_array_append_val(activities, activity);
    }
    find_idle_threads(activities, LEAST_WORK_NS);
}

void confirm_idle_thread(Thread *thread, const Tally *tally) {
    double ticks_in_calls = 0;
    for (uint32_t i = 1; thread->info.idle && i < tally->count; i++) {
        const TreeNode *node = &tally->nodes[i];
        FtEventKind kind = ft_code_kind(node->code);
        if (kind == FT_ENTER || (kind == FT_STATE && node->parent))
            ticks_in_calls += (double)node->ticks;
    }
    thread->info.idle &= trace_clock_duration(&thread->process->trace->clock, ticks_in_calls) >
                         2 * thread_most_cpu_ns(&thread->info);
}
