#include "output/views/view.h"

enum { READABLE_ROWS = 40 };

static int compare_by_time(const void *left, const void *right) {
    const ThreadInfo *a = *(void *const *)left, *b = *(void *const *)right;
    return (a->total_ns < b->total_ns) - (a->total_ns > b->total_ns);
}

static int compare_by_idleness(const void *left, const void *right) {
    return (*(const ThreadInfo *const *)left)->idle - (*(const ThreadInfo *const *)right)->idle;
}

static int compare_by_start(const void *left, const void *right) {
    const ThreadInfo *a = *(void *const *)left, *b = *(void *const *)right;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

static int compare_by_process(const void *left, const void *right, void *ranks) {
    const ThreadInfo *a = *(void *const *)left, *b = *(void *const *)right;
    return GPOINTER_TO_INT(g_hash_table_lookup(ranks, a->process)) -
           GPOINTER_TO_INT(g_hash_table_lookup(ranks, b->process));
}

static void group_by_process(GPtrArray *threads) {
    g_ptr_array_sort(threads, compare_by_start);
    g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);
    for (guint i = threads->len; i-- > 0;)
        g_hash_table_insert(ranks, (void *)((ThreadInfo *)threads->pdata[i])->process,
                            GINT_TO_POINTER(i));
    g_ptr_array_sort_with_data(threads, compare_by_process, ranks); /* a stable sort */
}

/* The costliest threads, grouped by process and in the order of their start. */
static GPtrArray *choose_threads(const Report *report) {
    GPtrArray *threads = g_ptr_array_new();
    int64_t min_time_ns = view_min_time_ns(report);
    for (guint i = 0; i < report->profile->threads->len; i++) {
        ThreadInfo *thread = report->profile->threads->pdata[i];
        if (thread->total_ns >= min_time_ns)
            g_ptr_array_add(threads, thread);
    }
    g_ptr_array_sort(threads, compare_by_time);
    if (report->output.format == FORMAT_TEXT)
        g_ptr_array_sort(threads, compare_by_idleness); /* a stable sort */
    size_t limit = output_row_limit(&report->output, READABLE_ROWS);
    g_ptr_array_set_size(threads, (int)MIN(threads->len, limit));
    group_by_process(threads);
    return threads;
}

static void write_processes(const Output *output, Json *json, const GPtrArray *processes) {
    static const Column columns[] = {{.key = "id"},    {.key = "pid"},        {.key = "parent_pid"},
                                     {.key = "host"},  {.key = "executable"}, {.key = "command"},
                                     {.key = "exited"}};
    Table *table = table_begin(output, json, "processes", columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < processes->len; i++) {
        const ProcessInfo *process = processes->pdata[i];
        table_integer(table, process->key);
        table_integer(table, process->pid);
        table_integer(table, process->parent_pid);
        table_text(table, process->host);
        table_text(table, process->executable);
        table_text(table, process->command);
        table_flag(table, process->exited && !process->detached);
    }
    table_end(table);
}

static Table *begin_table(const Report *report, Json *json) {
    bool waits = view_knows_waits(report->profile);
    const Column columns[] = {
        {.key = "process"},
        {.key = "pid"},
        {"tid", "tid", 0, 0},
        {.title = "total%"},
        {"total_ns", "total", 0, 0},
        {"cpu_ns", "cpu", 0, 1},
        {"blocked_ns", waits ? "blocked" : NULL, 0, 0},
        {"preempted_ns", waits ? "preempted" : NULL, 0, 2},
        {"calls", "calls", 0, 0},
        {"start_ns", "start", 0, 3},
        {"end_ns", "end", 0, 4},
        {"name", "name", COLUMN_ELASTIC, 0},
        {"entry", "entry function", COLUMN_ELASTIC, 0},
        {.key = "merged"},
        {.key = "open_frames"},
        {"unexplained_ns", report->profile->run.unexplained_ns ? "unexplained" : NULL, 0, 0},
        {.key = "idle"},
    };
    return table_begin(&report->output, json, "threads", columns, G_N_ELEMENTS(columns));
}

static void write_thread(Table *table, const ThreadInfo *thread, int64_t whole_ns) {
    g_autofree char *others =
        thread->merged > 1 ? g_strdup_printf(" and %u more", thread->merged - 1) : NULL;
    table_integer(table, thread->process->key);
    table_integer(table, thread->process->pid);
    table_integer(table, thread->tid);
    view_share_cell(table, thread->total_ns, whole_ns);
    table_duration(table, thread->total_ns);
    view_known_time_cell(table, thread->cpu_ns);
    view_known_time_cell(table, thread->blocked_ns);
    view_known_time_cell(table, thread->preempted_ns);
    table_count(table, thread->calls);
    table_duration(table, thread->start_ns);
    table_duration(table, thread->end_ns);
    table_affix(table, NULL, others);
    table_text(table, thread->name);
    table_affix(table, NULL, thread->idle ? " [idle]" : NULL);
    if (thread->entry)
        table_function(table, thread->entry);
    else
        table_null(table);
    table_count(table, thread->merged);
    const GPtrArray *frames = thread->open_frames;
    table_stack(table, frames ? (const Function **)frames->pdata : NULL, frames ? frames->len : 0);
    table_duration(table, thread->unexplained_ns);
    table_flag(table, thread->idle);
}

static void write_process_line(Table *table, const ProcessInfo *process, bool many_hosts) {
    g_autofree char *line =
        g_strdup_printf("process %u%s%s, child of %u%s: %s", process->pid, many_hosts ? " on " : "",
                        many_hosts ? process->host : "", process->parent_pid,
                        process->exited ? "" : " (did not exit)", process->command);
    table_break(table, line);
}

static bool has_many_hosts(const GPtrArray *processes) {
    for (guint i = 1; i < processes->len; i++)
        if (!g_str_equal(((ProcessInfo *)processes->pdata[i])->host,
                         ((ProcessInfo *)processes->pdata[0])->host))
            return true;
    return false;
}

static bool write_threads(Report *report, GError **error) {
    const Output *output = &report->output;
    const Profile *profile = report->profile;
    (void)error;
    g_autoptr(GPtrArray) threads = choose_threads(report);
    bool many_hosts = has_many_hosts(profile->processes);

    Json *json = view_begin(report);
    if (json)
        write_processes(output, json, profile->processes);
    Table *table = begin_table(report, json);
    const ProcessInfo *process = NULL;
    for (guint i = 0; i < threads->len; i++) {
        const ThreadInfo *thread = threads->pdata[i];
        if (thread->process != process)
            write_process_line(table, process = thread->process, many_hosts);
        write_thread(table, thread, view_whole_ns(profile));
    }
    table_end(table);

    view_blank_line(output);
    if (threads->len < profile->threads->len)
        view_note(output, "Hid %s with less time or work. See more with --limit N or --all.",
                  view_amount(profile->threads->len - threads->len, "thread", NULL).text);
    view_note(output, "cpu is the thread's own CPU clock, tracer included.%s",
              view_knows_waits(profile)
                  ? ""
                  : " The trace has no context switches, so it cannot tell "
                    "blocked from pre-empted time; --switches (FTRACE_SWITCHES=1) "
                    "records them.");
    view_open_frames(report);
    view_end(report, json);
    return true;
}

const Writer threads_view = {
    .name = "threads",
    .summary = "Processes and threads",
    .write = write_threads,
};
