#include "output/exports/slices.h"

#include "base/error.h"
#include "base/units.h"
#include "output/text.h"

enum {
    MAX_DEPTH = 250,         /* Perfetto loses its place in a stack of 255 slices */
    FIRST_FREE_ID = 1 << 22, /* above the kernel's largest pid */
    BUCKETS_PER_DECADE = 9,
    BUCKETS = 1 + 19 * BUCKETS_PER_DECADE,
};

/* Durations are counted by their first digit and its place, so the cut falls on a round number. */
static unsigned bucket_of(int64_t ns) {
    unsigned decade = 0;
    for (; ns >= 10; ns /= 10)
        decade++;
    return decade * BUCKETS_PER_DECADE + MAX(ns, 0);
}

static int64_t bucket_start_ns(unsigned bucket) {
    int64_t scale = 1;
    for (; bucket > BUCKETS_PER_DECADE; bucket -= BUCKETS_PER_DECADE)
        scale *= 10;
    return bucket * scale;
}

typedef struct {
    int64_t shortest_ns;
    uint64_t by_duration[BUCKETS];
    uint64_t slices;
    uint64_t calls; /* of any length */
    uint64_t waits;
    uint64_t too_deep;
    uint64_t marks;
    uint64_t points; /* of counters */
} Census;

static void count_slice(Census *census, int64_t ns) {
    if (ns >= census->shortest_ns) {
        census->by_duration[bucket_of(ns)]++;
        census->slices++;
    }
}

static void count_call(void *data, const Call *call) {
    Census *census = data;
    census->calls++;
    if (call->depth < MAX_DEPTH)
        count_slice(census, call->end_ns - call->start_ns);
    else
        census->too_deep++;
}

static void count_state(void *data, FtState state G_GNUC_UNUSED, int64_t start_ns, int64_t end_ns) {
    count_slice(data, end_ns - start_ns);
}

static void count_mark(void *data, const Function *label G_GNUC_UNUSED,
                       int64_t time_ns G_GNUC_UNUSED) {
    ((Census *)data)->marks++;
}

static void count_wait(void *data, const SliceWait *wait) {
    ((Census *)data)->waits++;
    count_slice(data, wait->end_ns - wait->start_ns);
}

static void count_point(void *data, const Function *label G_GNUC_UNUSED,
                        int64_t number G_GNUC_UNUSED, int64_t time_ns G_GNUC_UNUSED) {
    ((Census *)data)->points++;
}

static void fit_to_capacity(SlicePlan *plan, const Census *census) {
    GPtrArray *warnings = plan->report->profile->warnings;
    plan->counter_step = (MAX(census->points, 1) - 1) / plan->capacity + 1;
    if (plan->counter_step > 1)
        g_ptr_array_add(warnings, g_strdup_printf("the timeline keeps one in %s of each counter's "
                                                  "points. Change that with --limit or --all.",
                                                  format_count(plan->counter_step).text));
    uint64_t kept = census->slices;
    unsigned bucket = 0;
    while (kept > plan->capacity)
        kept -= census->by_duration[bucket++];
    if (kept < census->slices) {
        plan->shortest_ns = bucket_start_ns(bucket);
        g_ptr_array_add(
            warnings,
            g_strdup_printf("to fit the viewer, the timeline leaves out what is shorter than %s "
                            "and keeps %s of %s slices. Change that with --min-time, --limit or "
                            "--all, or export a part with --from and --to.",
                            format_duration(plan->shortest_ns).text, format_count(kept).text,
                            format_count(census->slices).text));
    }
}

static void warn_of_other_gaps(const SlicePlan *plan, const Census *census) {
    GPtrArray *warnings = plan->report->profile->warnings;
    if (census->calls == 0 && census->waits == 0)
        g_ptr_array_add(
            warnings,
            g_strdup("the timeline is empty: it shows instrumented calls, and none is selected."));
    if (census->too_deep > 0)
        g_ptr_array_add(
            warnings, g_strdup_printf("the timeline leaves out %s calls that are more than %d "
                                      "frames deep; --focus or --hide brings them nearer the top.",
                                      format_count(census->too_deep).text, MAX_DEPTH));
    if (census->marks > plan->capacity)
        g_ptr_array_add(warnings, g_strdup_printf("the timeline keeps the first %s of %s marks. "
                                                  "Change that with --limit or --all.",
                                                  format_count(plan->capacity).text,
                                                  format_count(census->marks).text));
}

bool slices_plan(SlicePlan *plan, Report *report, const SliceSink *sink, GError **error) {
    if (!report->profiler)
        return fail(error, "a saved profile has no timeline");
    const Pruning *asked = &report->output.pruning;
    uint64_t usual_capacity = asked->all || asked->min_time_ns ? UINT64_MAX : sink->capacity;
    *plan = (SlicePlan){
        .report = report,
        .sink = sink,
        .capacity = asked->limit ? asked->limit : usual_capacity,
        .shortest_ns = asked->min_time_ns,
    };
    Census census = {.shortest_ns = plan->shortest_ns};
    TimelineObserver observer = {
        .leave = count_call,
        .mark = sink->mark ? count_mark : NULL,
        .counter = sink->counter ? count_point : NULL,
        .state = sink->state ? count_state : NULL,
    };
    if (!profiler_walk(report->profiler, report->selection, &observer, &census, error))
        return false;
    if (sink->wait)
        slice_waits_visit(report, 0, NULL, count_wait, &census);
    fit_to_capacity(plan, &census);
    warn_of_other_gaps(plan, &census);
    return true;
}

typedef struct {
    const SlicePlan *plan;
    Labels *labels;
    void *data;
    GHashTable *pids; /* each id that is taken, to the key of its owner */
    GHashTable *tids;
    GHashTable *tracks; /* a thread's key to its TrackIds */
    uint32_t begun;     /* how many of the open calls the sink has seen */
    uint64_t marks;
    GHashTable *points; /* how many each counter has had */
    Value values[FT_MOST_ARGUMENTS + MOST_TAGS + 1];
} Slicer;

/* Returns `id`, or a spare one if it belongs to another key. */
static uint32_t id_for(GHashTable *owners, uint32_t id, uint32_t key) {
    uint32_t owner = GPOINTER_TO_UINT(g_hash_table_lookup(owners, GUINT_TO_POINTER(id)));
    return !owner || owner == key ? id : FIRST_FREE_ID + key;
}

/* False if the key had claimed it before. */
static bool claim_id(GHashTable *owners, uint32_t id, uint32_t key) {
    return g_hash_table_insert(owners, GUINT_TO_POINTER(id), GUINT_TO_POINTER(key));
}

static void on_thread_begin(void *data, const ThreadInfo *thread) {
    Slicer *slicer = data;
    const ProcessInfo *process = thread->process;
    uint32_t pid = id_for(slicer->pids, process->pid, process->key);
    g_autofree char *command = text_safe(process->command);
    g_autofree char *process_name = pid == process->pid
                                        ? g_strdup(command)
                                        : g_strdup_printf("%s (pid %u)", command, process->pid);
    g_autofree char *thread_name = label_of_thread(thread);
    Track track = {.pid = pid,
                   .tid = id_for(slicer->tids, thread->tid, thread->key),
                   .thread_name = thread_name};
    claim_id(slicer->tids, track.tid, thread->key);
    if (claim_id(slicer->pids, track.pid, process->key))
        track.process_name = process_name;
    g_hash_table_insert(slicer->tracks, GUINT_TO_POINTER(thread->key),
                        g_memdup2(&(TrackIds){track.pid, track.tid}, sizeof(TrackIds)));
    slicer->plan->sink->track_begin(slicer->data, &track);
}

/* Arguments are known from a call's start; tags and the result only at its end. */
static void pass_values(Slicer *slicer, const Call *call, bool early, bool late) {
    ValueList list;
    if (!slicer->plan->sink->values || !call->values ||
        !values_list(call->values, call->function, &list))
        return;
    size_t count = 0;
    for (guint i = 0; i < list.count; i++)
        if (list.arguments[i].place == FT_PLACE_TAG ? late : early)
            slicer->values[count++] = list.arguments[i];
    if (late && list.result.name && !call->unfinished)
        slicer->values[count++] = list.result;
    slicer->plan->sink->values(slicer->data, slicer->values, count);
}

/* Whether a call is long enough is known only when it ends. Its callers are then too, so it is
 * begun together with those of them that are still waiting. */
static void on_leave(void *data, const Call *call) {
    Slicer *slicer = data;
    const SliceSink *sink = slicer->plan->sink;
    bool wanted = call->end_ns - call->start_ns >= slicer->plan->shortest_ns;
    if (call->depth >= MAX_DEPTH || (!wanted && call->depth >= slicer->begun))
        return;
    const Call *outermost = call - call->depth;
    for (const Call *next = outermost + slicer->begun; next <= call; next++) {
        pass_values(slicer, next, true, next == call);
        sink->begin(slicer->data, labels_get(slicer->labels, next->function), next->start_ns);
    }
    if (call->depth < slicer->begun)
        pass_values(slicer, call, false, true);
    sink->end(slicer->data, labels_get(slicer->labels, call->function), call->end_ns);
    slicer->begun = call->depth;
}

static void on_mark(void *data, const Function *label, int64_t time_ns) {
    Slicer *slicer = data;
    if (slicer->marks++ < slicer->plan->capacity)
        slicer->plan->sink->mark(slicer->data, labels_get(slicer->labels, label), time_ns);
}

static void on_counter(void *data, const Function *label, int64_t number, int64_t time_ns) {
    Slicer *slicer = data;
    const SlicePlan *plan = slicer->plan;
    /* Each counter is thinned by itself, or two that take turns could hide each other. */
    size_t seen = GPOINTER_TO_SIZE(g_hash_table_lookup(slicer->points, label));
    g_hash_table_insert(slicer->points, (void *)label, GSIZE_TO_POINTER(seen + 1));
    if (seen % plan->counter_step == 0)
        plan->sink->counter(slicer->data, labels_get(slicer->labels, label), number, time_ns);
}

static void on_state(void *data, FtState state, int64_t start_ns, int64_t end_ns) {
    Slicer *slicer = data;
    if (end_ns - start_ns >= slicer->plan->shortest_ns)
        slicer->plan->sink->state(slicer->data, state, start_ns, end_ns);
}

static void on_thread_end(void *data, const ThreadInfo *thread G_GNUC_UNUSED) {
    Slicer *slicer = data;
    slicer->plan->sink->track_end(slicer->data);
}

static bool write_failed(void *data) {
    const Slicer *slicer = data;
    return ferror(slicer->plan->report->output.stream);
}

bool slices_write(const SlicePlan *plan, Labels *labels, void *data, GError **error) {
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) tids = g_hash_table_new(NULL, NULL);
    Slicer slicer = {.plan = plan, .labels = labels, .data = data, .pids = pids, .tids = tids};
    g_autoptr(GHashTable) tracks = slicer.tracks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) points = slicer.points = g_hash_table_new(NULL, NULL);
    TimelineObserver observer = {
        .thread_begin = on_thread_begin,
        .leave = on_leave,
        .mark = plan->sink->mark ? on_mark : NULL,
        .counter = plan->sink->counter ? on_counter : NULL,
        .state = plan->sink->state ? on_state : NULL,
        .thread_end = plan->sink->track_end ? on_thread_end : NULL,
        .done = write_failed,
    };
    if (!profiler_walk(plan->report->profiler, plan->report->selection, &observer, &slicer, error))
        return false;
    if (plan->sink->wait)
        slice_waits_visit(plan->report, plan->shortest_ns, tracks, plan->sink->wait, data);
    return true;
}
