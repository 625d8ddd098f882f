#include "calls/survey_threads.h"

#include "calls/run_parts.h"
#include "calls/surveyor.h"

/* Legs do not depend on the number of cores, because each starts without debts to the hooks. */
enum { MAX_WORKERS = 8, CHUNKS_PER_LEG = 16 };

typedef struct {
    GArray *legs;
    gint next_leg;
    GMutex joining; /* guards the next three */
    bool *is_read;
    guint joined;
    Surveyor *joiner;
} Work;

typedef struct {
    Work *work;
    Surveyor *surveyor;
    ProgressFunc progress;
    GThread *thread;
} Worker;

static void add_legs(GArray *legs, const Thread *thread, Window window) {
    ChunkRange left = chunks_for_window(thread->stream, window);
    while (left.first < left.end) {
        size_t end = MIN(left.first + CHUNKS_PER_LEG, left.end);
        while (end < left.end && !chunk_stands_alone(thread->stream, end))
            end++;
        Leg leg = {thread, window, {left.first, end}, .ends_thread = end == left.end};
        g_array_append_val(legs, leg);
        left.first = end;
    }
}

static void join_read_legs(Work *work, guint newly_read) {
    g_mutex_lock(&work->joining);
    work->is_read[newly_read] = true;
    for (; work->joined < work->legs->len && work->is_read[work->joined]; work->joined++)
        surveyor_join(work->joiner, &g_array_index(work->legs, Leg, work->joined));
    g_mutex_unlock(&work->joining);
}

static void *read_legs(void *data) {
    const Worker *worker = data;
    Work *work = worker->work;
    g_auto(ExcerptReader) reader = excerpt_reader_new();
    for (guint i; (i = (guint)g_atomic_int_add(&work->next_leg, 1)) < work->legs->len;) {
        surveyor_read(worker->surveyor, &reader, &g_array_index(work->legs, Leg, i));
        join_read_legs(work, i);
        if (worker->progress)
            worker->progress((double)i / work->legs->len);
    }
    return NULL;
}

static Surveyor *hire(SurveyPlan *plan, void *data) {
    return surveyor_new(plan, plan->survey->begin ? plan->survey->begin(data) : NULL);
}

static void dismiss(const Survey *survey, void *data, Surveyor *surveyor, GHashTable *durations) {
    void *part = surveyor_finish(surveyor, durations);
    if (survey->end)
        survey->end(data, part);
}

GHashTable *survey_threads(const Survey *survey, void *data, const GPtrArray *threads,
                           const Selection *selection, const FrameFilter *filter,
                           ProgressFunc progress) {
    g_autoptr(GArray) legs = g_array_new(false, false, sizeof(Leg));
    for (guint i = 0; i < threads->len; i++)
        add_legs(legs, threads->pdata[i], thread_window(threads->pdata[i], selection));
    SurveyPlan plan = {.survey = survey, .selection = selection, .filter = filter};
    g_autofree bool *is_read = g_new0(bool, legs->len);
    Work work = {.legs = legs, .is_read = is_read, .joiner = hire(&plan, data)};
    g_mutex_init(&plan.naming);
    g_mutex_init(&work.joining);

    Worker workers[MAX_WORKERS] = {{&work, hire(&plan, data), progress, NULL}};
    guint count = 1;
    for (; count < MIN(MIN(g_get_num_processors(), MAX_WORKERS), legs->len); count++) {
        Worker *worker = &workers[count];
        *worker = (Worker){.work = &work, .surveyor = hire(&plan, data)};
        worker->thread = g_thread_try_new("survey", read_legs, worker, NULL);
    }
    read_legs(&workers[0]);

    GHashTable *durations = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)histogram_free);
    for (guint i = 0; i < count; i++)
        if (workers[i].thread)
            g_thread_join(workers[i].thread);
    for (guint i = 0; i < count; i++)
        dismiss(survey, data, workers[i].surveyor, durations);
    dismiss(survey, data, work.joiner, durations);
    g_mutex_clear(&plan.naming);
    g_mutex_clear(&work.joining);
    if (progress)
        progress(1);
    return durations;
}
