#include "sampling/sampler.h"

#include "base/late.h"
#include "base/lock.h"
#include "base/sandbox.h"
#include "base/settings.h"
#include "kernel/allowance.h"
#include "kernel/cpu_use.h"
#include "kernel/fault_ring.h"
#include "kernel/perf_ring.h"
#include "kernel/tick.h"
#include "record/log.h"
#include "record/pause.h"
#include "record/sink.h"
#include "record/thread_record.h"
#include "record/tree.h"
#include "sampling/from_ring.h"
#include "sampling/from_ticks.h"
#include "sampling/from_timer.h"
#include "sampling/ledger.h"
#include "sampling/thrift.h"
#include "store/records.h"

enum { SUMMARY_PERIOD_NS = 250000, MOST_FUTILE_COLLECTIONS = 2 };

/* ---- Collecting ---- */

/* In no section, which would cost more than the call. */
static void time_call(Thread *thread, bool in_tracer) {
    FtClockSync now = clock_sync();
    sink->add_time(thread, in_tracer ? FT_STATE_TRACER : FT_STATE_RUNNING,
                   now.ticks - tree_take_time(thread, now), now.ticks);
}

static void collect(Thread *thread, bool in_tracer) {
    Sampler *sampler = &thread->sampler;
    thread->seen = *thread->watch;
    if (sampler->purpose == WATCH_CALLS) {
        time_call(thread, in_tracer);
        return;
    }
    uint64_t since = pause_begin();
    log_settle(thread);
    if (sampler->purpose == WATCH_PERF_RING)
        from_ring_collect(thread, in_tracer);
    else if (sampler->purpose == WATCH_TICKS)
        from_ticks_collect(thread, in_tracer);
    /* Asking for the CPU clock is a likely place to be pre-empted, which is no cost of ours. */
    if (sampler->purpose == WATCH_PERF_RING && !sink->times_by_sampling &&
        thread_has_sample_pending(thread))
        from_ring_collect(thread, true);
    if (sampler->purpose == WATCH_PERF_RING && settings.overhead_ppm)
        thrift_review(thread);
    if (!sink->times_by_sampling) /* where noting a pause means collecting */
        pause_note(thread, since);
    section_end();

    /* Under strace, every system call of ours is a context switch, which would call for another. */
    sampler->futile_collections =
        thread_has_sample_pending(thread) ? sampler->futile_collections + 1 : 0;
    if (sampler->futile_collections > MOST_FUTILE_COLLECTIONS)
        thread->seen = *thread->watch;
}

void sampler_collect(Thread *thread, bool in_tracer) {
    /* Much of a pause is spent in the kernel, where a blind ring takes no sample. */
    bool is_due =
        thread_has_sample_pending(thread) ||
        (thread->sampler.blind_period_ns && (in_tracer || thread_has_kernel_pending(thread)));
    if (is_due && !thread->vfork.pending)
        collect(thread, in_tracer);
}

/* ---- Starting ---- */

/* The process's first thread speaks for all, and the others only where they differ. */
static struct {
    uint32_t generation;
    FtSource source; /* of times and switches, or 0 */
    bool has_exceptions;
} usual;

/* Returns whether this is the first thread of its process. */
static bool begin_process(const Thread *thread) {
    bool is_first = usual.generation != thread->generation;
    if (is_first) {
        usual = (typeof(usual)){.generation = thread->generation};
        allowance_begin_child();
        tick_begin_child();
    }
    return is_first;
}

static void describe(FtSource source, FtPurpose purpose, uint64_t period_ns) {
    FtSamplingRecord record = {source, purpose, period_ns};
    RECORD(FT_RECORD_SAMPLING, record, NULL);
}

static bool is_perf(FtSource source) {
    return source == FT_SOURCE_PERF || source == FT_SOURCE_PERF_USER;
}

static void describe_process(FtSource source, uint64_t period_ns) {
    usual.source = source;
    if (settings.sample_hz)
        describe(is_perf(source) ? source : FT_SOURCE_CPU_TIMER, FT_PURPOSE_ADDRESSES, period_ns);
    if (!is_perf(source))
        period_ns = source == FT_SOURCE_TICK ? tick_period_ns() : 0;
    if (sink->times_by_sampling)
        describe(source, FT_PURPOSE_SUMMARY_TIMES, period_ns);
    if (source == FT_SOURCE_TICK || (source && !period_ns && !sink->times_by_sampling))
        describe(source, FT_PURPOSE_SWITCHES, period_ns);
}

static void describe_thread(const Thread *thread, FtSource source) {
    lock_acquire();
    usual.has_exceptions |= source != usual.source; /* whose streams later threads may take over */
    FtThreadSourceRecord record = {thread->index, source};
    if (usual.has_exceptions)
        RECORD(FT_RECORD_THREAD_SOURCE, record, NULL);
    if (is_perf(usual.source) && !is_perf(source))
        RECORD_NOTE_ONCE("some threads got no perf ring, for lack of locked memory or because so "
                         "many were alive; they were sampled less often, so their times are "
                         "coarser");
    lock_release();
}

static FtSource start_watching(Thread *thread, uint64_t period_ns) {
    FtSource source = from_ring_start(thread, period_ns);
    if (source)
        return source;
    if ((sink->times_by_sampling || settings.switches || usual.source) && from_ticks_start(thread))
        return FT_SOURCE_TICK;
    if (!sink->times_by_sampling)
        return 0;
    thread->sampler.purpose = WATCH_CALLS;
    thread->watch = (const volatile uint32_t *)&thread->cursor + 1; /* the depth */
    return FT_SOURCE_EVERY_CALL;
}

void sampler_start(Thread *thread) {
    if (!settings.sample_hz && !sink->times_by_sampling && !settings.switches)
        return;
    uint64_t period_ns = settings.sample_hz        ? NS_PER_SECOND / settings.sample_hz
                         : sink->times_by_sampling ? SUMMARY_PERIOD_NS
                                                   : 0;
    uint64_t since = clock_ticks();
    lock_acquire();
    sandbox_review();
    bool is_first = begin_process(thread);
    if (!is_first)
        lock_release();
    FtSource source = start_watching(thread, period_ns);
    if (is_first) {
        describe_process(source, period_ns);
        lock_release();
    }
    describe_thread(thread, source);
    if (settings.sample_hz)
        from_timer_start(thread, period_ns);
    /* A log must have begun, or waiting that comes before its first event has no place in it. */
    if (source && !sink->times_by_sampling)
        sink->add_pause(thread, since);
    ledger_open(thread);
}

/* ---- Stopping ---- */

/* Its records are its own to collect, but its CPU clock tells what they add up to. The thread may
 * be collecting at this moment: then it has no tail to speak of, and the reader sees that. */
static void describe_tail(const Thread *thread) {
    enum { WORTH_ASKING_NS = 1000000 };
    FtClockSync now = clock_sync();
    uint64_t cpu_ns = cpu_use_ns(thread->tid);
    if (!cpu_ns)
        return;
    FtTailRecord record = {thread->index, FT_STATE_BLOCKED, now.ticks,
                           ledger_missed(&thread->sampler.ledger, now, cpu_ns)};
    /* An analyzer that detaches has just woken every thread, however long it had slept. */
    if (record.waited_ticks > clock_ticks_in(clock_rate(now), WORTH_ASKING_NS) &&
        !late_lease_has_ended() && thread_is_runnable(thread))
        record.state = FT_STATE_PREEMPTED;
    RECORD(FT_RECORD_TAIL, record, NULL);
}

void sampler_settle(Thread *thread) {
    WatchPurpose purpose = thread->sampler.purpose;
    if (purpose != WATCH_NOTHING && thread == own_thread()) {
        collect(thread, false);
        ledger_close(thread);
    }
    if (purpose == WATCH_PERF_RING || purpose == WATCH_TICKS)
        describe_tail(thread);
}

static void forget(Thread *thread) {
    thread_watch_nothing(thread);
    thread->sampler = (Sampler){0};
}

static void close_rings(Thread *thread) {
    PerfRing *ring = thread->sampler.ring, *fault_ring = thread->sampler.fault_ring;
    forget(thread);
    if (ring)
        perf_ring_close(ring);
    if (fault_ring)
        fault_ring_close(fault_ring);
}

void sampler_stop(Thread *thread) {
    Sampler *sampler = &thread->sampler;
    from_timer_stop(thread);
    if (sampler->purpose != WATCH_NOTHING) {
        collect(thread, false);
        ledger_close(thread);
    }
    close_rings(thread);
}

void sampler_release(Thread *thread) {
    if (thread->sampler.timer.period_ns)
        cpu_timer_delete(thread->sampler.timer);
    close_rings(thread);
}

void sampler_halt(Thread *thread) {
    Sampler *sampler = &thread->sampler;
    if (sampler->timer.period_ns) {
        cpu_timer_restart(sampler->timer, 0);
        cpu_timer_delete(sampler->timer);
    }
    sampler->timer.period_ns = 0;
    if (sampler->ring)
        perf_ring_retire(sampler->ring);
}

void sampler_disown(Thread *thread) {
    /* After a fork in a signal handler, an interrupted hook may still read the ring's
     * first page. */
    if (thread->sampler.ring)
        system_fill_gap(thread->sampler.ring, LARGEST_PAGE);
    if (thread->sampler.fault_ring)
        system_fill_gap(thread->sampler.fault_ring, LARGEST_PAGE);
    forget(thread);
}
