#include "output/top/monitor.h"

#include "calls/idleness.h"
#include "output/views/view.h"

/* In one interval, even the timers of a server at rest are the work. */
enum { LEAST_WORK_NS = 100000 };

static void sums_clear(Sums *sums) {
    profile_free(sums->unpublished);
    profile_free(sums->recent);
    profile_free(sums->total);
}

static Sums sums_new(void) {
    return (Sums){profile_new(), profile_new(), profile_new(), true};
}

static bool is_empty(const Profile *profile) {
    return profile->nodes->len == 1;
}

static void sums_publish(Sums *sums) {
    if (is_empty(sums->unpublished) && is_empty(sums->recent))
        return;
    profile_free(sums->recent);
    sums->recent = sums->unpublished;
    sums->unpublished = profile_new();
    profile_finish(sums->recent);
    profile_add(sums->total, sums->recent);
    sums->total_is_finished = false;
}

static void free_thread(void *data) {
    WatchedThread *thread = data;
    g_clear_pointer(&thread->info.open_frames, g_ptr_array_unref);
    g_clear_pointer(&thread->info.open_values, g_ptr_array_unref);
    sums_clear(&thread->sums);
    g_free(thread);
}

Monitor *monitor_new(const Selection *selection, Symbols *symbols) {
    Monitor *monitor = g_new(Monitor, 1);
    *monitor = (Monitor){
        .run = {.command = "", .filters = ""},
        .threads = g_ptr_array_new(),
        .warnings = g_ptr_array_new_with_free_func(g_free),
        .selection = selection,
        .symbols = symbols,
        .threads_by_key = g_hash_table_new_full(NULL, NULL, NULL, free_thread),
        .sums = sums_new(),
    };
    monitor->latest_run = monitor->run;
    return monitor;
}

static void forget_work(Monitor *monitor) {
    for (size_t i = 0; i < G_N_ELEMENTS(monitor->work); i++) {
        profile_free(monitor->work[i].profile);
        monitor->work[i] = (Work){0};
    }
}

void monitor_free(Monitor *monitor) {
    forget_work(monitor);
    sums_clear(&monitor->sums);
    g_hash_table_unref(monitor->threads_by_key);
    g_ptr_array_unref(monitor->threads);
    g_ptr_array_unref(monitor->warnings);
    profiler_free(monitor->profiler);
    g_free(monitor);
}

bool monitor_open(Monitor *monitor, const char *const *paths, ProgressFunc progress,
                  GError **error) {
    monitor->profiler = profiler_open(paths, monitor->symbols, progress, error);
    return monitor_is_open(monitor);
}

static void take_thread_news(void *data, const Profile *news) {
    Monitor *monitor = data;
    const ThreadInfo *info = news->threads->pdata[0];
    void *key = GUINT_TO_POINTER(info->key);
    WatchedThread *thread = g_hash_table_lookup(monitor->threads_by_key, key);
    if (!thread) {
        thread = g_new(WatchedThread, 1);
        *thread = (WatchedThread){.sums = sums_new()};
        g_hash_table_insert(monitor->threads_by_key, key, thread);
    }
    thread->latest = *info;
    profile_add(thread->sums.unpublished, news);
}

bool monitor_read(Monitor *monitor, GError **error) {
    profiler_refresh(monitor->profiler);
    monitor->running = profiler_is_running(monitor->profiler, monitor->selection);
    g_autoptr(GError) problem = NULL;
    g_autoptr(Profile) news = profiler_profile_news(monitor->profiler, monitor->selection,
                                                    take_thread_news, monitor, &problem);
    if (!news && !monitor->running) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return false;
    }
    g_ptr_array_set_size(monitor->warnings, 0);
    if (!news) {
        g_ptr_array_add(monitor->warnings, g_strconcat("So far, ", problem->message, NULL));
        return true;
    }
    for (guint i = 0; i < news->warnings->len; i++)
        g_ptr_array_add(monitor->warnings, g_strdup(news->warnings->pdata[i]));
    monitor->latest_run = news->run;
    profile_add(monitor->sums.unpublished, news);
    return true;
}

static void *share_values(const void *values, G_GNUC_UNUSED void *data) {
    return values_ref((Values *)values);
}

static void publish_thread(Monitor *monitor, WatchedThread *thread) {
    bool is_new = !thread->info.open_frames;
    g_clear_pointer(&thread->info.open_frames, g_ptr_array_unref);
    g_clear_pointer(&thread->info.open_values, g_ptr_array_unref);
    thread->recent_cpu_ns =
        MAX(thread_most_cpu_ns(&thread->latest) - MAX(thread->info.cpu_ns, 0), 0);
    thread->info = thread->latest;
    thread->info.open_frames = g_ptr_array_copy(thread->latest.open_frames, NULL, NULL);
    if (thread->latest.open_values)
        thread->info.open_values = g_ptr_array_copy(thread->latest.open_values, share_values, NULL);
    sums_publish(&thread->sums);
    if (is_new || view_call_count(thread->sums.recent) > 0)
        thread->last_call_ns = monitor->run.duration_ns;
    g_ptr_array_add(monitor->threads, thread);
}

static int compare_threads(const void *left, const void *right) {
    const WatchedThread *a = *(WatchedThread *const *)left, *b = *(WatchedThread *const *)right;
    return (a->info.start_ns > b->info.start_ns) - (a->info.start_ns < b->info.start_ns);
}

void monitor_publish(Monitor *monitor) {
    monitor->interval_ns = MAX(monitor->latest_run.duration_ns - monitor->run.duration_ns, 0);
    monitor->run = monitor->latest_run;
    sums_publish(&monitor->sums);
    forget_work(monitor);
    g_ptr_array_set_size(monitor->threads, 0);
    GHashTableIter each;
    g_hash_table_iter_init(&each, monitor->threads_by_key);
    for (void *thread; g_hash_table_iter_next(&each, NULL, &thread);)
        publish_thread(monitor, thread);
    g_ptr_array_sort(monitor->threads, compare_threads);
}

const Profile *monitor_profile(Monitor *monitor, WatchedThread *thread, bool since_start) {
    Sums *sums = thread ? &thread->sums : &monitor->sums;
    if (!since_start)
        return sums->recent;
    if (!sums->total_is_finished)
        profile_finish(sums->total);
    sums->total_is_finished = true;
    return sums->total;
}

static void find_work(Monitor *monitor, bool since_start, Work *work) {
    const GPtrArray *threads = monitor->threads;
    g_autofree bool *is_idle = g_new0(bool, threads->len);
    g_autoptr(GArray) activities = g_array_new(false, false, sizeof(Activity));
    for (guint i = 0; i < threads->len; i++) {
        WatchedThread *thread = threads->pdata[i];
        Activity activity = {
            .time_ns = view_whole_ns(monitor_profile(monitor, thread, since_start)),
            .cpu_ns = since_start ? thread_most_cpu_ns(&thread->info) : thread->recent_cpu_ns,
            .is_idle = &is_idle[i]};
        g_array_append_val(activities, activity);
    }
    find_idle_threads(activities, LEAST_WORK_NS);
    for (guint i = 0; i < threads->len; i++)
        work->idle_threads += is_idle[i] ? ((WatchedThread *)threads->pdata[i])->info.merged : 0;
    if (!work->idle_threads)
        return;
    work->profile = profile_new();
    for (guint i = 0; i < threads->len; i++)
        if (!is_idle[i])
            profile_add(work->profile, monitor_profile(monitor, threads->pdata[i], since_start));
    profile_finish(work->profile);
}

const Work *monitor_work(Monitor *monitor, bool since_start) {
    Work *work = &monitor->work[since_start];
    if (!work->is_known && selection_may_have_idle_threads(monitor->selection))
        find_work(monitor, since_start, work);
    work->is_known = true;
    return work;
}
