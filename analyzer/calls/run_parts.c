#include "calls/run_parts.h"

static Thread *keyed_thread(const Run *run, const Selection *selection) {
    return run->threads_by_key->pdata[selection->thread_key - 1];
}

Process *run_keyed_process(const Run *run, const Selection *selection) {
    if (selection->thread_key)
        return keyed_thread(run, selection)->process;
    return selection->process_key ? run->processes_by_key->pdata[selection->process_key - 1] : NULL;
}

GPtrArray *run_keyed_threads(const Run *run, const Selection *selection) {
    const Process *process = run_keyed_process(run, selection);
    if (!process)
        return g_ptr_array_ref(run->threads);
    GPtrArray *threads = g_ptr_array_new();
    if (selection->thread_key)
        g_ptr_array_add(threads, keyed_thread(run, selection));
    else
        for (guint i = 0; i < process->thread_count; i++)
            g_ptr_array_add(threads, run->threads->pdata[process->first_thread + i]);
    return threads;
}

static int compare_indices(const void *left, const void *right) {
    const Function *a = *(void *const *)left, *b = *(void *const *)right;
    return (a->index > b->index) - (a->index < b->index);
}

GPtrArray *run_functions(const Run *run) {
    GPtrArray *functions = g_ptr_array_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, run->catalogue.functions);
    for (void *function; g_hash_table_iter_next(&each, &function, NULL);)
        g_ptr_array_add(functions, function);
    g_ptr_array_sort(functions, compare_indices);
    return functions;
}

Window thread_window(const Thread *thread, const Selection *selection) {
    const TraceClock *clock = &thread->process->trace->clock;
    Window window = {.from = trace_clock_ticks_at(clock, selection->from_ns),
                     .to = selection->to_ns ? trace_clock_ticks_at(clock, selection->to_ns)
                                            : UINT64_MAX};
    if (selection->cpu_clock && thread->times.unknown_ticks)
        window.to = MIN(window.to, MAX(thread->times.tail_ticks + 1, window.from));
    window.call = selection->call;
    if (window.call.thread_key)
        window_find_call(&window, thread);
    return window;
}
