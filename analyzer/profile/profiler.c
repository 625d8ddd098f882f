#include "profile/profiler.h"

#include "calls/open_values.h"
#include "calls/run_parts.h"
#include "calls/selection_check.h"
#include "calls/survey_threads.h"
#include "calls/thread_filter.h"
#include "calls/thread_times.h"
#include "calls/walk.h"
#include "locks/locks.h"
#include "profile/bookmark.h"
#include "profile/builder.h"
#include "profile/idle_threads.h"
#include "profile/warnings.h"

struct Profiler {
    Run *run;
    ProgressFunc progress;
    Workers *workers;
    GHashTable *bookmarks; /* a Thread to its Bookmark */
    /* Of the latest selection without a key. Its thousands of parts must not each look at the whole
     * run again. */
    FrameFilter *filter;
    bool damaged;
    Locks *locks; /* NULL until they are asked for */
};

/* Who wants a profile of only what is new. */
typedef struct {
    ThreadNewsFunc show_thread;
    void *data;
    Following following;
} NewsRequest;

Profiler *profiler_open(const char *const *paths, Symbols *symbols, ProgressFunc progress,
                        GError **error) {
    Run *run = run_open(paths, symbols, progress, error);
    if (!run)
        return NULL;
    Profiler *profiler = g_new(Profiler, 1);
    *profiler = (Profiler){
        run, progress, workers_new(),
        .bookmarks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)bookmark_free)};
    return profiler;
}

void profiler_free(Profiler *profiler) {
    if (!profiler)
        return;
    g_hash_table_unref(profiler->bookmarks);
    g_clear_pointer(&profiler->filter, frame_filter_unref);
    g_clear_pointer(&profiler->locks, locks_free);
    workers_free(profiler->workers);
    run_free(profiler->run);
    g_free(profiler);
}

void profiler_refresh(Profiler *profiler) {
    g_clear_pointer(&profiler->locks, locks_free);
    run_update(profiler->run);
}

Locks *profiler_locks(Profiler *profiler) {
    if (!profiler->locks)
        profiler->locks = locks_open(profiler->run);
    return profiler->locks;
}

bool profiler_is_running(const Profiler *profiler, const Selection *selection) {
    const GPtrArray *processes = profiler->run->processes;
    for (guint i = 0; i < processes->len; i++) {
        const ProcessInfo *process = &((const Process *)processes->pdata[i])->info;
        if (process->running && process_is_selected(process, selection))
            return true;
    }
    return false;
}

/* ---- Scopes ---- */

/* The threads that may be selected, and the filter for their frames. */
typedef struct {
    GPtrArray *threads;
    size_t chunk_count;
    FrameFilter *filter;
} Scope;

static void scope_clear(Scope *scope) {
    g_ptr_array_unref(scope->threads);
    g_clear_pointer(&scope->filter, frame_filter_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scope, scope_clear)

static FrameFilter *filter_for(Profiler *profiler, const Selection *selection, GError **error) {
    if (run_keyed_process(profiler->run, selection))
        return frame_filter_ref(profiler->filter);
    g_autoptr(GPtrArray) functions = selection->focus || selection->hide || selection->modules
                                         ? run_functions(profiler->run)
                                         : NULL;
    g_clear_pointer(&profiler->filter, frame_filter_unref);
    profiler->filter = frame_filter_new(selection, functions, error);
    return profiler->filter ? frame_filter_ref(profiler->filter) : NULL;
}

/* Its filter is NULL on failure. */
static Scope scope_new(Profiler *profiler, const Selection *selection, GError **error) {
    Scope scope = {g_ptr_array_new(), 0, NULL};
    g_autoptr(GPtrArray) threads = run_keyed_threads(profiler->run, selection);
    for (guint i = 0; i < threads->len; i++) {
        Thread *thread = threads->pdata[i];
        if (thread_may_be_selected(&thread->info, selection)) {
            g_ptr_array_add(scope.threads, thread);
            scope.chunk_count += thread->stream->chunks->len;
        }
    }
    if (check_selection(profiler->run, scope.threads, selection, error))
        scope.filter = filter_for(profiler, selection, error);
    return scope;
}

/* ---- Profiles ---- */

static Bookmark *bookmark_of(Profiler *profiler, Thread *thread) {
    Bookmark *bookmark = g_hash_table_lookup(profiler->bookmarks, thread);
    if (!bookmark) {
        bookmark = g_new0(Bookmark, 1);
        g_hash_table_insert(profiler->bookmarks, thread, bookmark);
    }
    return bookmark;
}

static Tally tally_of_whole_tree(const Thread *thread, const Selection *selection) {
    Tree tree = tree_read(thread->process->trace, thread->stream);
    thread_add_tail(thread, &tree, selection->cpu_clock);
    return tally_of_tree(thread, tree);
}

/* `bookmark` is NULL for everything in the selection's window. */
static Tally tally_thread(Workers *workers, const Thread *thread, const Selection *selection,
                          Bookmark *bookmark, uint64_t *events) {
    if (thread->stream->kind == STREAM_EVENTS)
        return bookmark
                   ? bookmark_new_events(bookmark, workers, thread, events)
                   : tally_of_events(workers, thread, thread_window(thread, selection), events);
    Tally tally = bookmark ? bookmark_tree_growth(bookmark, thread, selection->cpu_clock)
                           : tally_of_whole_tree(thread, selection);
    for (uint32_t i = 1; i < tally.count; i++)
        *events += ft_code_kind(tally.nodes[i].code) == FT_ENTER ? 2 * tally.nodes[i].count : 0;
    return tally;
}

static void list_processes(Profile *profile, const Run *run, const Selection *selection) {
    g_autoptr(GHashTable) with_threads = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < profile->threads->len; i++)
        g_hash_table_add(with_threads,
                         (void *)((const ThreadInfo *)profile->threads->pdata[i])->process);
    bool by_thread =
        (selection->threads && *selection->threads) || selection->call.thread_key || profile->idle;
    for (guint i = 0; i < run->processes->len; i++) {
        Process *process = run->processes->pdata[i];
        if (by_thread ? g_hash_table_contains(with_threads, &process->info)
                      : process_is_selected(&process->info, selection))
            g_ptr_array_add(profile->processes, &process->info);
    }
}

static void report_news(NewsRequest *news, const Selector *selector, Thread *thread,
                        const Tally *tally, const Bookmark *bookmark) {
    news->following.was_running |= bookmark->was_running;
    news->following.estimated |= bookmark->estimated;
    g_autoptr(Profile) profile = profile_new();
    Builder builder = builder_start(profile, selector->filter, selector->selection);
    builder_add_thread(&builder, thread, tally);
    builder_finish(&builder);
    news->show_thread(news->data, profile);
}

/* Starts `idle` for the first thread. */
static void set_aside(Builder *idle, const Selector *whole, Thread *thread, const Tally *tally) {
    if (!whole->profile->idle) {
        whole->profile->idle = profile_new();
        *idle = builder_start(whole->profile->idle, whole->filter, whole->selection);
    }
    builder_add_thread(idle, thread, tally);
}

/* Returns the Threads that were selected, with any that were set aside. */
static GPtrArray *sum_threads(Profiler *profiler, const Scope *scope, Builder *builder,
                              NewsRequest *news) {
    const Selection *selection = builder->selector.selection;
    GPtrArray *selected = g_ptr_array_new();
    Builder idle = {0};
    if (!news && !run_keyed_process(profiler->run, selection))
        mark_idle_threads(scope->threads, selection);
    Workers *workers = profiler->workers;
    workers_report_progress(workers, profiler->progress, scope->chunk_count);
    workers_spare_a_core(workers, news && news->following.running);
    for (guint i = 0; i < scope->threads->len; i++) {
        Thread *thread = scope->threads->pdata[i];
        uint64_t events = 0;
        Bookmark *bookmark = news ? bookmark_of(profiler, thread) : NULL;
        thread->times.was_followed = news != NULL;
        g_auto(Tally) tally = tally_thread(workers, thread, selection, bookmark, &events);
        if (!thread->info.entry && !selection->call.thread_key)
            thread->info.entry = tally_entry(thread->process, &tally);
        thread->entry_known = true;
        confirm_idle_thread(thread, &tally);
        if (thread->info.idle && selection->without_idle) {
            set_aside(&idle, &builder->selector, thread, &tally);
            g_ptr_array_add(selected, thread);
        } else if (thread_is_selected(&thread->info, selection)) {
            builder->selector.profile->run.events += events;
            builder_add_thread(builder, thread, &tally);
            g_ptr_array_add(selected, thread);
            if (news)
                report_news(news, &builder->selector, thread, &tally, bookmark);
        }
    }
    if (builder->selector.profile->idle)
        builder_finish(&idle);
    if (profiler->progress)
        profiler->progress(1);
    return selected;
}

/* The whole has been checked already, and has the warnings. */
static void describe_part(Profile *profile, const Profiler *profiler, Process *process) {
    profile->run.damaged = profiler->damaged;
    g_ptr_array_add(profile->processes, &process->info);
    g_ptr_array_unref(profile->modules);
    profile->modules = g_ptr_array_ref(profiler->run->catalogue.modules);
}

static Profile *make_profile(Profiler *profiler, const Selection *selection, NewsRequest *news,
                             GError **error) {
    const Run *run = profiler->run;
    g_auto(Scope) scope = scope_new(profiler, selection, error);
    if (!scope.filter)
        return NULL;
    g_autoptr(Profile) profile = profile_new();
    profile->run = run->info;
    patched_modules_add_all(&profile->patched, &run->catalogue.patching.modules);
    Builder builder = builder_start(profile, scope.filter, selection);
    g_autoptr(GPtrArray) threads = sum_threads(profiler, &scope, &builder, news);
    builder_finish(&builder);
    Process *process = run_keyed_process(run, selection);
    if (process) {
        describe_part(profile, profiler, process);
        return g_steal_pointer(&profile);
    }
    Following following = news ? news->following : (Following){0};
    g_autoptr(GError) unmatched = NULL;
    if (!check_thread_patterns(run, selection, following.running ? &unmatched : error) &&
        !unmatched)
        return NULL;
    if (unmatched)
        g_ptr_array_add(profile->warnings, g_strconcat("So far, ", unmatched->message, NULL));

    list_processes(profile, run, selection);
    g_ptr_array_extend(profile->modules, run->catalogue.modules, NULL, NULL);
    add_run_warnings(profile, run, threads, selection, following);
    profiler->damaged = profile->run.damaged;
    return g_steal_pointer(&profile);
}

Profile *profiler_profile(Profiler *profiler, const Selection *selection, GError **error) {
    return make_profile(profiler, selection, NULL, error);
}

Profile *profiler_profile_news(Profiler *profiler, const Selection *selection,
                               ThreadNewsFunc show_thread, void *data, GError **error) {
    NewsRequest news = {show_thread, data, {.running = profiler_is_running(profiler, selection)}};
    g_auto(ExcerptReader) reader = excerpt_reader_new();
    for (guint i = 0; i < profiler->run->threads->len; i++)
        open_values_update(profiler->run->threads->pdata[i], &reader);
    return make_profile(profiler, selection, &news, error);
}

/* ---- Timelines ---- */

static bool entries_are_known(const GPtrArray *threads) {
    for (guint i = 0; i < threads->len; i++)
        if (!((const Thread *)threads->pdata[i])->entry_known)
            return false;
    return true;
}

/* Leaves only the selected threads in the scope. */
static bool narrow_to_timelines(Profiler *profiler, Scope *scope, const Selection *selection,
                                GError **error) {
    if (!scope->filter || !check_timeline(scope->threads, error))
        return false;
    if (!entries_are_known(scope->threads)) {
        g_autoptr(Profile) profile = profiler_profile(profiler, selection, error);
        if (!profile)
            return false;
    }
    guint kept = 0;
    for (guint i = 0; i < scope->threads->len; i++) {
        Thread *thread = scope->threads->pdata[i];
        if (thread_is_selected(&thread->info, selection) &&
            !(thread->info.idle && selection->without_idle))
            scope->threads->pdata[kept++] = thread;
    }
    g_ptr_array_set_size(scope->threads, (int)kept);
    return true;
}

bool profiler_walk(Profiler *profiler, const Selection *selection, const TimelineObserver *observer,
                   void *data, GError **error) {
    g_auto(Scope) scope = scope_new(profiler, selection, error);
    if (!narrow_to_timelines(profiler, &scope, selection, error))
        return false;
    g_autoptr(Walk) walk =
        walk_new(selection, scope.filter, observer, data, profiler->progress, scope.chunk_count);
    bool wants_more = true;
    for (guint i = 0; wants_more && i < scope.threads->len; i++) {
        const Thread *thread = scope.threads->pdata[i];
        wants_more = walk_thread(walk, thread, thread_window(thread, selection));
    }
    if (profiler->progress)
        profiler->progress(1);
    return true;
}

GHashTable *profiler_survey(Profiler *profiler, const Selection *selection, const Survey *survey,
                            void *data, GError **error) {
    g_auto(Scope) scope = scope_new(profiler, selection, error);
    if (!narrow_to_timelines(profiler, &scope, selection, error))
        return NULL;
    return survey_threads(survey, data, scope.threads, selection, scope.filter, profiler->progress);
}

Profile *profiler_profile_call(Profiler *profiler, const Selection *selection, CallId call) {
    Selection one = *selection;
    one.call = call;
    Thread thread = *(const Thread *)profiler->run->threads_by_key->pdata[call.thread_key - 1];
    uint64_t events = 0;
    workers_report_progress(profiler->workers, NULL, 0);
    g_auto(Tally) tally = tally_thread(profiler->workers, &thread, &one, NULL, &events);
    g_autoptr(FrameFilter) filter = frame_filter_in_focus(profiler->filter);
    Profile *profile = profile_new();
    Builder builder = builder_start(profile, filter, &one);
    builder_add_thread(&builder, &thread, &tally);
    builder_finish(&builder);
    return profile;
}

static void note_span(void *span, const Call *call) {
    if (call->depth == 0)
        *(TimeSpan *)span = (TimeSpan){call->start_ns, MAX(call->end_ns, 1)};
}

TimeSpan profiler_span(Profiler *profiler, const Selection *selection) {
    TimeSpan span = {selection->from_ns, selection->to_ns};
    Selection call = *selection;
    call.focus = call.hide = call.modules = NULL;
    if (call.call.thread_key)
        profiler_walk(profiler, &call, &(TimelineObserver){.leave = note_span}, &span, NULL);
    return span;
}
