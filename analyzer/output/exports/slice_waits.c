#include "output/exports/slice_waits.h"

#include "locks/locks.h"
#include "output/text.h"

typedef struct {
    int64_t shortest_ns;
    GHashTable *tracks;
    SliceWaitFunc found;
    void *data;
    int64_t from_ns;
    uint64_t count;
} Visit;

static const TrackIds *track_of(const Visit *visit, const ThreadInfo *thread) {
    return thread ? g_hash_table_lookup(visit->tracks, GUINT_TO_POINTER(thread->key)) : NULL;
}

static void describe(Visit *visit, const LockWait *wait, SliceWait slice) {
    bool is_idle = wait->lock->class == LOCK_CONDITION;
    const LockShare *share = lock_wait_main_share(wait);
    g_autofree char *lock = text_safe(wait->lock->name);
    g_autofree char *other = text_safe(share ? share->site->short_name : "");
    const char *link = is_idle ? ", signalled by " : ", held by ";
    g_autofree char *name =
        g_strconcat(is_idle ? "idle on " : "wait for ", lock, share ? link : "", other, NULL);
    g_autofree char *from_name = g_strconcat(is_idle ? "signal " : "release ", lock, NULL);
    g_autofree char *to_name = g_strconcat(is_idle ? "wake from " : "take ", lock, NULL);
    slice.id = ++visit->count;
    slice.waiter = *track_of(visit, wait->thread);
    slice.name = name;
    slice.waker = wait->woken_ns >= visit->from_ns ? track_of(visit, wait->waker) : NULL;
    slice.woken_ns = MIN(wait->woken_ns, slice.end_ns - 1);
    slice.from_name = from_name;
    slice.to_name = to_name;
    visit->found(visit->data, &slice);
}

static void visit_wait(void *data, const LockWait *wait) {
    Visit *visit = data;
    SliceWait slice = {.start_ns = wait->start_ns, .end_ns = wait->start_ns + wait->ns};
    if (wait->ns < MAX(visit->shortest_ns, 1))
        return;
    if (!visit->tracks)
        visit->found(visit->data, &slice);
    else if (track_of(visit, wait->thread))
        describe(visit, wait, slice);
}

void slice_waits_visit(const Report *report, int64_t shortest_ns, GHashTable *tracks,
                       SliceWaitFunc found, void *data) {
    Locks *locks = profiler_locks(report->profiler);
    if (!locks_were_recorded(locks))
        return;
    TimeSpan window = profiler_span(report->profiler, report->selection);
    Visit visit = {shortest_ns, tracks, found, data, window.from_ns, 0};
    const GPtrArray *threads = report->profile->threads;
    for (guint i = 0; i < threads->len; i++)
        locks_visit(locks, threads->pdata[i], window.from_ns, window.to_ns, visit_wait, &visit);
    if (tracks)
        locks_warn(locks, report->profile->warnings);
}
