#include "locks/locks.h"

#include "base/units.h"
#include "locks/lock_names.h"
#include "locks/lock_stream.h"

typedef struct {
    uint64_t first, last;
} Span;

typedef struct {
    const Thread *thread;
    GArray *spans;      /* the ticks that each chunk covers */
    GArray *unfinished; /* RawWait */
} ThreadWaits;

struct Locks {
    const Run *run;
    SiteNames *site_names;
    LockNames *names;
    GHashTable *threads; /* a thread's key to its ThreadWaits */
    bool were_recorded, has_gaps;
    uint64_t lost_waits;
};

/* ---- Opening ---- */

typedef struct {
    Locks *locks;
    Span span;
} Survey;

static void survey_wait(void *data, const Thread *thread, const RawWait *raw) {
    Survey *survey = data;
    lock_names_note(survey->locks->names, thread->process, &raw->wait);
    if (!raw->is_sum) {
        survey->span.first = MIN(survey->span.first, raw->wait.start);
        survey->span.last = MAX(survey->span.last, raw->wait.start + raw->wait.ticks);
    }
}

static void keep_unfinished(void *data, const Thread *thread, const RawWait *raw) {
    Locks *locks = data;
    ThreadWaits *waits = g_hash_table_lookup(locks->threads, GUINT_TO_POINTER(thread->info.key));
    lock_names_note(locks->names, thread->process, &raw->wait);
    g_array_append_val(waits->unfinished, *raw);
}

/* Returns the latest time in its waits. */
static uint64_t survey_thread(Locks *locks, const Thread *thread) {
    ThreadWaits *waits = g_new(ThreadWaits, 1);
    *waits = (ThreadWaits){thread, g_array_new(false, false, sizeof(Span)),
                           g_array_new(false, false, sizeof(RawWait))};
    g_hash_table_insert(locks->threads, GUINT_TO_POINTER(thread->info.key), waits);
    uint64_t last_ticks = 0;
    uint32_t next_sequence = 1;
    for (guint i = 0; i < thread->lock_stream->chunks->len; i++) {
        uint32_t sequence = stream_chunk(thread->lock_stream, i)->header.sequence;
        locks->has_gaps |= sequence > next_sequence;
        next_sequence = sequence + 1;
        Survey survey = {locks, {UINT64_MAX, 0}};
        lock_stream_read(thread, i, survey_wait, &survey);
        g_array_append_val(waits->spans, survey.span);
        last_ticks = MAX(last_ticks, survey.span.last);
    }
    FtLockState state;
    if (lock_stream_state(thread, &state))
        locks->lost_waits += state.lost_waits;
    return last_ticks;
}

static void survey_process(Locks *locks, const Process *process) {
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    uint64_t last_ticks = 0;
    locks->were_recorded |= process->locks.are_recorded;
    locks->has_gaps |= process->locks.are_recorded && process->mode == FT_MODE_RING &&
                       process_count_named_threads(process) > process->thread_count;
    for (guint i = 0; i < process->thread_count; i++) {
        Thread *thread = locks->run->threads->pdata[process->first_thread + i];
        if (!thread->lock_stream)
            continue;
        uint64_t ticks = survey_thread(locks, thread);
        last_ticks = MAX(last_ticks, ticks);
        g_ptr_array_add(threads, thread);
    }
    lock_stream_read_unfinished((const Thread *const *)threads->pdata, threads->len, last_ticks,
                                keep_unfinished, locks);
}

static void free_thread_waits(void *data) {
    ThreadWaits *waits = data;
    g_array_unref(waits->spans);
    g_array_unref(waits->unfinished);
    g_free(waits);
}

Locks *locks_open(const Run *run) {
    Locks *locks = g_new(Locks, 1);
    *locks = (Locks){
        .run = run,
        .site_names = site_names_new(run->catalogue.symbols),
        .threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread_waits),
    };
    locks->names = lock_names_new(locks->site_names);
    for (guint i = 0; i < run->processes->len; i++)
        survey_process(locks, run->processes->pdata[i]);
    lock_names_settle(locks->names);
    return locks;
}

void locks_free(Locks *locks) {
    site_names_free(locks->site_names);
    g_hash_table_unref(locks->threads);
    lock_names_free(locks->names);
    g_free(locks);
}

bool locks_were_recorded(const Locks *locks) {
    return locks->were_recorded;
}

void locks_warn(const Locks *locks, GPtrArray *warnings) {
    if (locks->lost_waits)
        g_ptr_array_add(
            warnings, g_strdup_printf("%s waits for locks are missing: there was no room for them.",
                                      format_count(locks->lost_waits).text));
    if (locks->has_gaps)
        g_ptr_array_add(warnings,
                        g_strdup(locks->run->info.mode == FT_MODE_RING
                                     ? "the rings have kept only the latest waits for locks."
                                     : "some waits for locks are missing from the trace."));
}

/* ---- Visiting ---- */

typedef struct {
    Locks *locks;
    int64_t from_ns, to_ns;
    LockWaitFunc found;
    void *data;
} Visit;

static const ThreadInfo *thread_numbered(const Process *process, uint32_t number) {
    const Thread *thread = process_find_thread(process, number);
    return thread && thread->stream ? &thread->info : NULL;
}

/* The holders are taken to have come one after another. False if nothing is left. */
static bool clip(LockWait *wait, int64_t from_ns, int64_t to_ns) {
    int64_t end_ns = wait->start_ns + wait->ns, at = wait->start_ns;
    if ((end_ns <= from_ns && at < from_ns) || at >= to_ns)
        return false;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < wait->share_count; i++) {
        LockShare share = wait->shares[i];
        int64_t start_ns = at;
        at = MIN(at + share.ns, end_ns);
        share.ns = MIN(at, to_ns) - MAX(start_ns, from_ns);
        if (share.ns > 0 || (share.ns == 0 && wait->unfinished))
            wait->shares[kept++] = share;
    }
    wait->share_count = kept;
    if (end_ns > to_ns) {
        wait->waker = NULL;
        wait->unfinished = wait->gave_up = false;
    }
    wait->start_ns = MAX(wait->start_ns, from_ns);
    wait->longest_ns = wait->ns = MIN(end_ns, to_ns) - wait->start_ns;
    return true;
}

/* Both ends are rounded, not the length, so that what adjoins in ticks does so in nanoseconds. */
static int64_t span_ns(const TraceClock *clock, uint64_t start, uint64_t ticks) {
    int64_t ns = trace_clock_time(clock, start + ticks) - trace_clock_time(clock, start);
    return MAX(ns, 0);
}

static void visit_wait(void *data, const Thread *thread, const RawWait *raw) {
    const Visit *visit = data;
    Locks *locks = visit->locks;
    const Process *process = thread->process;
    const TraceClock *clock = &process->trace->clock;
    uint64_t start = raw->is_sum ? clock->first.ticks : raw->wait.start, at = start;
    LockShare shares[FT_MOST_SHARES];
    for (uint32_t i = 0; i < raw->wait.share_count; at += raw->shares[i++].ticks)
        shares[i] = (LockShare){site_names_find(locks->site_names, process, raw->shares[i].site),
                                thread_numbered(process, raw->shares[i].thread),
                                span_ns(clock, at, raw->shares[i].ticks)};
    LockWait wait = {.lock = lock_names_find(locks->names, process, &raw->wait),
                     .thread = &thread->info,
                     .site = site_names_find(locks->site_names, process, raw->wait.site),
                     .ns = span_ns(clock, start, raw->wait.ticks),
                     .gave_up = raw->wait.outcome == FT_WAIT_GAVE_UP,
                     .unfinished = raw->unfinished,
                     .count = raw->is_sum ? raw->wait.count : 1,
                     .share_count = raw->wait.share_count,
                     .shares = shares};
    if (raw->is_sum) {
        wait.longest_ns = trace_clock_duration(clock, (double)raw->wait.longest);
    } else {
        wait.start_ns = trace_clock_time(clock, start);
        wait.waker = raw->wait.woken ? thread_numbered(process, raw->wait.waker) : NULL;
        wait.woken_ns = trace_clock_time(clock, raw->wait.woken);
    }
    if (raw->is_sum || clip(&wait, visit->from_ns, visit->to_ns))
        visit->found(visit->data, &wait);
}

void locks_visit(Locks *locks, const ThreadInfo *thread, int64_t from_ns, int64_t to_ns,
                 LockWaitFunc found, void *data) {
    const ThreadWaits *waits = g_hash_table_lookup(locks->threads, GUINT_TO_POINTER(thread->key));
    if (!waits)
        return;
    Visit visit = {locks, from_ns, to_ns ? to_ns : INT64_MAX, found, data};
    const TraceClock *clock = &waits->thread->process->trace->clock;
    for (guint i = 0; i < waits->spans->len; i++) {
        Span span = g_array_index(waits->spans, Span, i);
        if ((!from_ns && !to_ns) || (span.last && trace_clock_time(clock, span.last) >= from_ns &&
                                     trace_clock_time(clock, span.first) < visit.to_ns))
            lock_stream_read(waits->thread, i, visit_wait, &visit);
    }
    for (guint i = 0; i < waits->unfinished->len; i++)
        visit_wait(&visit, waits->thread, &g_array_index(waits->unfinished, RawWait, i));
}
